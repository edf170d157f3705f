//! The ways in which programs commonly print a value.

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};

/// Masking `true` or `3000` wherever it stands would garble a transcript, and show the value as well.
const MIN_VALUE_BYTES: usize = 6;
/// The same, for one line of a longer value.
const MIN_LINE_BYTES: usize = 16;
const BASE64_LINE_BYTES: usize = 76;
/// A longer value is seldom put in a URL or a page, and each spelling costs memory. It gets only the standard ones.
const MAX_BYTES_IN_URL: usize = 1024;
/// The symbols that are left as they are by RFC 3986, Python's `quote`, `encodeURIComponent`, and a form.
const KEPT_IN_URL: [&[u8]; 4] = [b"-_.~", b"-_.~/", b"-_.~!*'()", b"-_.*"];

/// What escapers of HTML write besides `&amp;`, `&lt;` and `&gt;`.
const IN_HTML: [&[(char, &str)]; 10] = [
    &[],
    // XML, Python, PHP, Jinja and Rails
    &[('"', "&quot;"), ('\'', "&apos;")],
    &[('"', "&quot;"), ('\'', "&#x27;")],
    &[('"', "&quot;"), ('\'', "&#039;")],
    &[('"', "&#34;"), ('\'', "&#39;")],
    &[('"', "&quot;"), ('\'', "&#39;")],
    // Go, .NET, Handlebars and Mustache also escape symbols that keys in base64 have.
    &[('"', "&#34;"), ('\'', "&#39;"), ('+', "&#43;")],
    &[('"', "&quot;"), ('\'', "&#x27;"), ('+', "&#x2B;")],
    &[('"', "&quot;"), ('\'', "&#x27;"), ('`', "&#x60;"), ('=', "&#x3D;")],
    &[('"', "&quot;"), ('\'', "&#39;"), ('`', "&#x60;"), ('=', "&#x3D;"), ('/', "&#x2F;")],
];

/// Some may be the same.
pub(super) fn spellings(value: &str) -> Vec<String> {
    let value = value.trim();
    if value.len() < MIN_VALUE_BYTES {
        return Vec::new();
    }
    let mut spellings = vec![value.to_owned()];
    spellings.extend(in_json(value));
    let styles = if value.len() > MAX_BYTES_IN_URL { 1 } else { usize::MAX };
    spellings.extend(in_url(value).take(styles).chain(in_html(value).take(styles)));
    let mut lines: Vec<String> = value.lines().map(|line| line.trim().to_owned()).collect();

    // Base64 spells it three ways, by how many bytes come before. Its first and last letters depend on its neighbours.
    for before in 0..3_usize {
        let encoded = BASE64_STANDARD_NO_PAD.encode([&[0, 0][..before], value.as_bytes()].concat());
        let own = &encoded[(before * 8).div_ceil(6)..(before + value.len()) * 8 / 6];
        spellings.extend([own.to_owned(), own.replace('+', "-").replace('/', "_")]);
        if before == 0 {
            lines.extend(own.as_bytes().chunks(BASE64_LINE_BYTES).map(|line| String::from_utf8_lossy(line).into()));
        }
    }
    spellings.extend(lines.into_iter().filter(|line| line.len() >= MIN_LINE_BYTES));
    spellings
}

fn in_json(value: &str) -> impl Iterator<Item = String> {
    let quoted = serde_json::Value::from(value).to_string();
    let plain = &quoted[1..quoted.len() - 1];
    let escaping = |is_escaped: fn(char) -> bool| -> String {
        let spell = |letter: char| match is_escaped(letter) {
            true => letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
            false => letter.to_string(),
        };
        plain.chars().map(spell).collect()
    };
    // Python and PHP write only ASCII, PHP escapes slashes, and Go escapes what HTML would read.
    let (ascii, for_html) = (escaping(|letter| !letter.is_ascii()), escaping(|letter| "<>&".contains(letter)));
    [plain.replace('/', "\\/"), plain.to_owned(), ascii.replace('/', "\\/"), ascii, for_html].into_iter()
}

fn in_html(value: &str) -> impl Iterator<Item = String> {
    let plain = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    IN_HTML
        .into_iter()
        .map(move |style| style.iter().fold(plain.clone(), |text, (symbol, entity)| text.replace(*symbol, entity)))
}

/// The standard spelling comes first.
fn in_url(value: &str) -> impl Iterator<Item = String> {
    let styles = KEPT_IN_URL.into_iter().flat_map(|kept| [(kept, false), (kept, true)]);
    styles.flat_map(|(kept, is_lower_case)| {
        let spell = |byte: u8| match byte {
            _ if byte.is_ascii_alphanumeric() || kept.contains(&byte) => char::from(byte).to_string(),
            _ if is_lower_case => format!("%{byte:02x}"),
            _ => format!("%{byte:02X}"),
        };
        let escaped: String = value.bytes().map(spell).collect();
        let with_plus = escaped.replace("%20", "+");
        [escaped, with_plus]
    })
}
