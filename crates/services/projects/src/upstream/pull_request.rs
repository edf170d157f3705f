//! The page on which a host opens a pull request.

use url::Url;

/// The link that the host gave as it took the push, or else the one that its kind of host is known to have.
pub(super) fn link(repository: &Url, base: Option<&str>, branch: &str, said: &str) -> Option<String> {
    let mut given = said.lines().filter_map(|line| line.strip_prefix("remote:")).flat_map(str::split_whitespace);
    let given = given.find_map(|word| {
        let url =
            Url::parse(word).ok().filter(|url| url.origin() == repository.origin() && url.username().is_empty())?;
        ["/pull", "/merge_requests", "/compare/"].iter().any(|part| url.path().contains(part)).then_some(url)
    });
    given.or_else(|| known(repository, base?, branch)).map(String::from)
}

fn known(repository: &Url, base: &str, branch: &str) -> Option<Url> {
    let is_on = |name| repository.domain().is_some_and(|host| host.split('.').any(|label| label == name));
    let mut url = repository.clone();
    url.set_path(repository.path().trim_end_matches('/').trim_end_matches(".git"));
    if is_on("github") {
        url.path_segments_mut().ok()?.push("compare").extend(format!("{base}...{branch}").split('/'));
        url.set_query(Some("quick_pull=1"));
    } else if is_on("gitlab") {
        url.path_segments_mut().ok()?.extend(["-", "merge_requests", "new"]);
        let query = [("merge_request[source_branch]", branch), ("merge_request[target_branch]", base)];
        url.query_pairs_mut().extend_pairs(query);
    } else {
        return None;
    }
    Some(url)
}

#[cfg(test)]
mod tests {
    fn link(repository: &str, said: &str) -> Option<String> {
        super::link(&repository.parse().unwrap(), Some("master"), "fix/a#1", said)
    }

    #[test]
    fn github_and_gitlab_are_known_by_name() {
        assert_eq!(
            link("https://github.com/acme/shop.git/", "").unwrap(),
            "https://github.com/acme/shop/compare/master...fix/a%231?quick_pull=1"
        );
        assert_eq!(
            link("https://gitlab.example.com/acme/web/shop", "").unwrap(),
            "https://gitlab.example.com/acme/web/shop/-/merge_requests/new?\
             merge_request%5Bsource_branch%5D=fix%2Fa%231&merge_request%5Btarget_branch%5D=master"
        );
    }

    #[test]
    fn another_host_may_give_a_link_but_only_to_itself() {
        let said = |url| format!("remote: See https://git.example.com/help\nremote:   {url}  \n");
        let own = "https://git.example.com/shop/-/merge_requests/7";
        assert_eq!(link("https://git.example.com/shop.git", &said(own)).unwrap(), own);
        for other in ["https://other.example/pull/new", "javascript:alert(1)//pull"] {
            assert_eq!(link("https://git.example.com/shop.git", &said(other)), None);
        }
    }
}
