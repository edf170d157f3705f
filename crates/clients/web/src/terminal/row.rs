//! A row of cells as runs of text in one style.

use alacritty_terminal::{
    grid,
    term::cell::{Cell, Flags},
    vte::ansi::{Color, Rgb},
};
use serde::Serialize;

/// The sixteen named colours, where a program paints the background and the page's theme has no say.
const PAINTS: [u32; 16] = [
    0x1d1d20, 0xc8372d, 0x2e9e55, 0xd9a400, 0x2f62c4, 0x9a4fc2, 0x1f9bab, 0xd4d4d2, //
    0x6d6d73, 0xff7b72, 0x63d392, 0xf7d774, 0x79b0ff, 0xd6a5ff, 0x6fd8e6, 0xffffff,
];
const STYLES: [(Flags, &str); 6] = [
    (Flags::BOLD, "bold"),
    (Flags::DIM, "dim"),
    (Flags::ITALIC, "italic"),
    (Flags::ALL_UNDERLINES, "underline"),
    (Flags::STRIKEOUT, "struck"),
    (Flags::HIDDEN, "concealed"),
];
const LAYOUT: Flags = Flags::WRAPLINE.union(Flags::WIDE_CHAR);
/// Below this, the monospaced fonts have every letter, at the width of one cell.
const FIRST_OF_UNKNOWN_WIDTH: char = '\u{500}';

#[derive(Clone, Default, PartialEq, Serialize)]
pub(super) struct Row {
    pub(super) runs: Vec<Run>,
    /// Its line goes on in the next row.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    wraps: bool,
}

#[derive(Clone, Default, PartialEq, Serialize)]
pub(super) struct Run {
    text: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    classes: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    ink: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    paper: Option<String>,
    /// How many it must fill, where the font cannot be relied on to.
    #[serde(skip_serializing_if = "Option::is_none")]
    cells: Option<usize>,
}

impl Row {
    pub(super) fn of(row: &grid::Row<Cell>) -> Self {
        let row = &row[..];
        let wraps = row.last().is_some_and(|cell| cell.flags.contains(Flags::WRAPLINE));
        let used = row.iter().rposition(|cell| !grid::GridCell::is_empty(cell)).map_or(0, |last| last + 1);
        let spacers = Flags::WIDE_CHAR_SPACER | Flags::LEADING_WIDE_CHAR_SPACER;
        let cells: Vec<_> = row[..used].iter().filter(|cell| !cell.flags.intersects(spacers)).collect();
        let style = |cell: &Cell| (cell.fg, cell.bg, cell.flags - LAYOUT, odd_character(cell));
        Self { runs: cells.chunk_by(|one, next| style(one) == style(next)).map(Run::of).collect(), wraps }
    }
}

/// One that another font may have to supply. Only its like can share a run with it.
fn odd_character(cell: &Cell) -> Option<char> {
    (cell.c >= FIRST_OF_UNKNOWN_WIDTH || cell.zerowidth().is_some_and(|marks| !marks.is_empty())).then_some(cell.c)
}

impl Run {
    fn of(cells: &[&Cell]) -> Self {
        let (mut run, first) = (Self::default(), cells[0]);
        for cell in cells {
            run.text.push(if cell.c == '\t' { ' ' } else { cell.c });
            run.text.extend(cell.zerowidth().unwrap_or_default());
        }
        run.cells =
            odd_character(first).map(|_| cells.len() * (1 + usize::from(first.flags.contains(Flags::WIDE_CHAR))));

        let (ink, paper) = (index_or_rgb(first.fg), index_or_rgb(first.bg));
        let is_inverse = first.flags.contains(Flags::INVERSE);
        let colour = match if is_inverse { (paper, ink) } else { (ink, paper) } {
            (ink, Some(paper)) => {
                (run.ink, run.paper) = (Some(legible(ink, paint(paper)).to_string()), Some(paint(paper).to_string()));
                None
            }
            (_, None) if is_inverse => Some("inverse".into()),
            (Some(Ok(named @ ..16)), None) => Some(format!("ink-{}", named % 8)),
            (ink, None) => {
                run.ink = ink.map(|ink| paint(ink).to_string());
                None
            }
        };
        let styles = STYLES.iter().filter(|(flags, _)| first.flags.intersects(*flags)).map(|(_, class)| *class);
        run.classes = styles.chain(colour.as_deref()).collect::<Vec<_>>().join(" ");
        run
    }
}

/// An index in the palette of 256, or else the colour itself.
type Colour = Result<u8, Rgb>;

/// Nothing for the page's own colours.
fn index_or_rgb(colour: Color) -> Option<Colour> {
    match colour {
        Color::Named(named) => u8::try_from(named as usize).ok().map(Ok),
        Color::Indexed(index) => Some(Ok(index)),
        Color::Spec(rgb) => Some(Err(rgb)),
    }
}

fn paint(colour: Colour) -> Rgb {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let [_, r, g, b] = match colour {
        Ok(named @ ..16) => PAINTS[usize::from(named)].to_be_bytes(),
        Ok(cube @ ..232) => [0, (cube - 16) / 36, (cube - 16) / 6 % 6, (cube - 16) % 6].map(level),
        Ok(grey) => [8 + 10 * (grey - 232); 4],
        Err(rgb) => return rgb,
    };
    Rgb { r, g, b }
}

/// A program that chose an exact colour gets it, since it may be drawing a picture.
fn legible(ink: Option<Colour>, paper: Rgb) -> Rgb {
    match ink {
        Some(ink) if !matches!(ink, Ok(..16)) || paint(ink).contrast(paper) >= 3.0 => paint(ink),
        _ => paint(Ok(if paper.luminance() > 0.2 { 0 } else { 15 })),
    }
}
