//! Where a link in markdown leads, when it is to a file.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::Url;

pub const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// The path that a link in the file `from` names, and its fragment with the `#`.
pub fn neighbour(from: &str, link: &str) -> Option<(String, String)> {
    let here = Url::parse(&format!("repository://own/{}", utf8_percent_encode(from, ESCAPED))).ok()?;
    let target = here.join(link).ok().filter(|url| url.scheme() == here.scheme() && url.host() == here.host())?;
    let path = percent_decode_str(target.path().trim_matches('/')).decode_utf8_lossy();
    Some((path.into(), target.fragment().map(|fragment| format!("#{fragment}")).unwrap_or_default()))
}

/// Opens, on the session's page, a file as an agent names it: often from the sandbox's root, or with `:line:column`.
pub fn to_files_tab(link: &str, is_image: bool) -> Option<String> {
    let link = link.strip_prefix("/workspace/").unwrap_or(link);
    let is_place = |place: &str| place.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b':' | b'-'));
    let link = link.split_once(':').filter(|(_, place)| is_place(place)).map_or(link, |(file, _)| file);
    let (path, _) = neighbour("", link).filter(|(path, _)| !is_image && !path.is_empty() && !link.starts_with('/'))?;
    Some(format!("?tab=files&file={}", utf8_percent_encode(&path, ESCAPED)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agents_link_to_a_file_opens_it_and_any_other_is_left_alone() {
        for link in ["a%20b.ts", "./a b.ts", "/workspace/a b.ts", "a b.ts:12:4", "a b.ts#L12"] {
            assert_eq!(to_files_tab(link, false).as_deref(), Some("?tab=files&file=a%20b.ts"), "{link}");
        }
        for link in ["http://e.example:80", "//e.example/a", "mailto:a@e.example", "/review", "#top", ""] {
            assert_eq!(to_files_tab(link, false), None, "{link}");
        }
    }
}
