//! The kinds of image that models take.

#[derive(Clone, Copy)]
pub(super) enum Image {
    Png,
    Jpeg,
    Gif,
    WebP,
}

impl Image {
    pub(super) fn that_starts(start: &[u8]) -> Option<Self> {
        match start {
            [0x89, b'P', b'N', b'G', ..] => Some(Self::Png),
            [0xff, 0xd8, 0xff, ..] => Some(Self::Jpeg),
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] if start.contains(&0) => Some(Self::Gif),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some(Self::WebP),
            _ => None,
        }
    }

    pub(super) fn media_type(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Jpeg => "image/jpeg",
            Self::Gif => "image/gif",
            Self::WebP => "image/webp",
        }
    }

    /// Whether the file has pixels, and then its end. A provider refuses a whole request over an image that lacks them.
    pub(super) fn is_whole(self, file: &[u8]) -> bool {
        let has_in_order = |pixels: &[u8], end: &[u8]| {
            let start = file.windows(pixels.len()).position(|bytes| bytes == pixels);
            start.is_some_and(|start| file[start..].windows(end.len()).any(|bytes| bytes == end))
        };
        match (self, file) {
            (Self::Png, _) => has_in_order(b"IDAT", b"IEND"),
            (Self::Jpeg, _) => has_in_order(b"\xff\xda", b"\xff\xd9"),
            (Self::Gif, _) => has_in_order(b",", b"\0;"),
            (Self::WebP, [_, _, _, _, a, b, c, d, rest @ ..]) => {
                rest.starts_with(b"WEBPVP8") && rest.len() >= u32::from_le_bytes([*a, *b, *c, *d]) as usize
            }
            (Self::WebP, _) => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use base64::{Engine, prelude::BASE64_STANDARD};

    use crate::files::{FileContent, Pager, Window};

    #[test]
    fn an_image_that_is_cut_short_is_not_sent_as_one() {
        let dots = [
            (
                "image/png",
                "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==",
            ),
            (
                "image/jpeg",
                "/9j/2wBDAAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQH/\
                 wAALCAABAAEBAREA/8QAFAABAAAAAAAAAAAAAAAAAAAAAP/EABQQAQAAAAAAAAAAAAAAAAAAAAD/2gAIAQEAAD8AP//Z",
            ),
            ("image/gif", "R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAkQBADs="),
            ("image/webp", "UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA=="),
        ];
        for (media_type, base64) in dots {
            let file = BASE64_STANDARD.decode(base64).unwrap();
            let read = |length| Pager::page(&file[..length], Window::default(), "dot");
            let whole = FileContent::Image { media_type: media_type.into(), base64: base64.into() };
            assert_eq!(read(file.len()).unwrap(), whole);
            for length in 12..file.len() - 4 {
                assert!(read(length).unwrap_err().detail.contains("only the start"), "{length} of {media_type}");
            }
        }
    }
}
