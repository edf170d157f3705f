//! Markdown from anyone, as HTML that runs nothing, and loads nothing from elsewhere.

use std::{fmt, sync::LazyLock};

use askama::filters::HtmlSafe;
use beeuni_api::diff::revealed;
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, html::push_html};

/// Past either limit, a text is shown as it is.
const MAX_BYTES: usize = 512 << 10;
const MAX_DEPTH: usize = 40;

static SANITISER: LazyLock<ammonia::Builder> = LazyLock::new(|| {
    let mut sanitiser = ammonia::Builder::default();
    sanitiser
        .attribute_filter(|_, name, value| (name != "src" || value.starts_with("/projects/")).then_some(value.into()))
        .url_schemes(["http", "https", "mailto"].into())
        .link_rel(Some("noopener noreferrer nofollow"))
        .add_tag_attributes("code", ["class"])
        .set_tag_attribute_value("pre", "tabindex", "0")
        .set_tag_attribute_value("table", "tabindex", "0");
    sanitiser
});

/// Goes inside an element of the class `markdown`. HTML in the text stays text, and an image becomes a link to it.
pub struct Markdown<'a> {
    text: &'a str,
    keeps_line_breaks: bool,
    own_address: Option<&'a OwnAddress<'a>>,
}

/// Where on this server a link, or with `true` an image, leads, if it is to one of the document's neighbours.
type OwnAddress<'a> = dyn Fn(&str, bool) -> Option<String> + Sync + 'a;

/// What an event lies within.
#[derive(Default)]
struct Around {
    headings: Vec<HeadingLevel>,
    /// Whether each is shown.
    images: Vec<bool>,
    is_code: bool,
}

impl<'a> Markdown<'a> {
    /// A file, whose lines flow into paragraphs.
    pub fn document(text: &'a str) -> Self {
        Self { text: text.trim_start_matches('\u{feff}'), keeps_line_breaks: false, own_address: None }
    }

    /// What somebody typed, or a model wrote.
    pub fn message(text: &'a str) -> Self {
        Self { text, keeps_line_breaks: true, own_address: None }
    }

    /// What an agent says on its session's page, where a link to a file opens that file.
    pub fn answer(text: &'a str) -> Self {
        Self::message(text).linking(&crate::links::to_files_tab)
    }

    /// For a file among others, whose images are then shown.
    pub fn linking(self, own_address: &'a OwnAddress<'a>) -> Self {
        Self { own_address: Some(own_address), ..self }
    }

    fn events(&self) -> Option<Vec<Event<'a>>> {
        let text = Some(self.text).filter(|text| text.len() <= MAX_BYTES)?;
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
        let (mut depth, mut around) = (0, Around::default());
        let tamed = Parser::new_ext(text, options).map(|event| {
            match event {
                Event::Start(_) => depth += 1,
                Event::End(_) => depth -= 1,
                _ => {}
            }
            (depth <= MAX_DEPTH).then(|| self.tame(event, &mut around))
        });
        tamed.collect()
    }

    fn tame(&self, event: Event<'a>, Around { headings, images, is_code }: &mut Around) -> Event<'a> {
        let own = |address: &str, is_image| self.own_address?(address, is_image).map(Into::into);
        // The page has the first level, and a screen reader expects none to be skipped.
        let nested = |headings: &[_]| HeadingLevel::try_from(headings.len() + 1).unwrap_or(HeadingLevel::H6);
        match event {
            Event::Start(Tag::CodeBlock(_)) => *is_code = true,
            Event::End(TagEnd::CodeBlock) => *is_code = false,
            _ => {}
        }
        match event {
            Event::Code(code) => Event::Code(spelled_out(&code).into()),
            Event::Text(code) if *is_code => Event::Text(spelled_out(&code).into()),
            Event::Html(code) => Event::Text(spelled_out(&code).into()),
            Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
            Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
                let source = own(&dest_url, true);
                images.push(source.is_some());
                Event::Start(match source {
                    Some(dest_url) => Tag::Image { link_type, dest_url, title, id },
                    None => Tag::Link { link_type, dest_url: own(&dest_url, false).unwrap_or(dest_url), title, id },
                })
            }
            Event::Start(Tag::Link { link_type, dest_url, title, id }) if link_type != LinkType::Email => {
                Event::Start(Tag::Link { link_type, dest_url: own(&dest_url, false).unwrap_or(dest_url), title, id })
            }
            Event::End(TagEnd::Image) if images.pop() != Some(true) => Event::InlineHtml(" (image)</a>".into()),
            Event::Start(Tag::Heading { level, .. }) => {
                headings.retain(|above| *above < level);
                headings.push(level);
                Event::Start(Tag::Heading { level: nested(headings), id: None, classes: vec![], attrs: vec![] })
            }
            Event::End(TagEnd::Heading(_)) => Event::End(TagEnd::Heading(nested(headings))),
            Event::TaskListMarker(is_done) => Event::Text(if is_done { "☑ " } else { "☐ " }.into()),
            Event::SoftBreak if self.keeps_line_breaks => Event::HardBreak,
            other => other,
        }
    }
}

/// Code gets copied and run, so it must read as what it is.
fn spelled_out(code: &str) -> String {
    let line = |line| revealed(line).into_iter().map(|piece| piece.text).collect::<String>();
    code.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

impl HtmlSafe for Markdown<'_> {}

impl fmt::Display for Markdown<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verbatim = || {
            let block = Tag::CodeBlock(CodeBlockKind::Indented);
            vec![Event::Start(block), Event::Text(self.text.into()), Event::End(TagEnd::CodeBlock)]
        };
        let mut html = String::new();
        push_html(&mut html, self.events().unwrap_or_else(verbatim).into_iter());
        SANITISER.clean(&html).fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn html(text: &str) -> String {
        Markdown::message(text).to_string().replace(" rel=\"noopener noreferrer nofollow\"", "")
    }

    #[test]
    fn html_stays_text_and_an_image_is_only_linked_to() {
        assert_eq!(html("a <b>Vec<T></b>"), "<p>a &lt;b&gt;Vec&lt;T&gt;&lt;/b&gt;</p>\n");
        assert_eq!(html("![x](https://e.example/p)"), "<p><a href=\"https://e.example/p\">x (image)</a></p>\n");
        assert_eq!(html("[x](javascript:alert(1))"), "<p><a>x</a></p>\n");
    }

    #[test]
    fn code_hides_and_reorders_nothing() {
        assert_eq!(html("`a\u{202e}b` \u{200f}"), "<p><code>a\\u{202e}b</code> \u{200f}</p>\n");
        assert!(html("```\r\na\u{200b}\r\n\tb\r\n```").contains("<code>a\\u{200b}\n\tb\n</code>"));
    }

    #[test]
    fn headings_skip_no_level_below_the_pages_own() {
        assert_eq!(html("### a\n##### b\n# c"), "<h2>a</h2>\n<h3>b</h3>\n<h2>c</h2>\n");
    }

    #[test]
    fn what_is_nested_too_deeply_is_shown_as_it_is() {
        assert!(html(&">".repeat(100_000)).starts_with("<pre"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..Default::default() })]

        #[test]
        fn no_text_gives_an_element_that_runs_or_loads(
            text in r#"(<script>|<img src=x>|<a id=a>|!\[|\[|\]\(|\)|javascript:|data:|```|\n|"|> |\||-|x| ){0,20}"#,
        ) {
            let html = html(&text);
            for never in ["<script", "<img", "<a id", "href=\"javascript:", "href=\"data:"] {
                prop_assert!(!html.contains(never), "{html}");
            }
        }
    }
}
