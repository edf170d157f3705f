//! The terminal while a view has it. Dropping this gives it back as it was.

use std::{
    io::{self, BufWriter, Stdout, Write},
    sync::Once,
    time::Duration,
};

use crossterm::{
    cursor,
    event::{self, Event, EventStream, KeyEventKind, KeyboardEnhancementFlags},
    execute, queue,
    style::{Print, PrintStyledContent},
    terminal::{self, Clear, ClearType},
};
use futures_util::{FutureExt, StreamExt, future::BoxFuture};
use ratatui::{
    backend::{CrosstermBackend, IntoCrossterm},
    style::{Color, Style},
};
use tokio::time::Instant;

use super::{
    text::{Line, columns, cut},
    view::{Page, Step, View},
};
use crate::{
    context::Cli,
    failure::{Failure, Result},
    signals::told_to_end,
};

/// Whatever arrives within this time is drawn once.
const FRAME: Duration = Duration::from_millis(16);

pub struct Screen {
    events: EventStream,
    told_to_end: BoxFuture<'static, u8>,
    has_colour: bool,
    drawn_at: Instant,
    /// Absent where it draws below the shell's prompt.
    whole: Option<ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    /// There, the width of each row from the first that is drawn again to the cursor.
    redrawn: Vec<usize>,
}

fn unusable(error: io::Error) -> Failure {
    Failure::Failed(format!("Cannot use the terminal ({error})."))
}

impl Screen {
    pub fn inline(cli: &Cli) -> Result<Self> {
        Self::take(cli, false).map_err(unusable)
    }

    pub fn whole(cli: &Cli) -> Result<Self> {
        // Otherwise a panic's message would vanish with the screen that it was printed on.
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                give_back(true);
                report(panic);
            }));
        });
        Self::take(cli, true).map_err(unusable)
    }

    fn take(cli: &Cli, is_whole: bool) -> io::Result<Self> {
        let backend = || CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout()));
        let screen = Self {
            told_to_end: told_to_end().boxed(),
            whole: is_whole.then(|| ratatui::Terminal::new(backend())).transpose()?,
            events: EventStream::new(),
            has_colour: cli.streams.stdout.has_colour,
            drawn_at: Instant::now(),
            redrawn: Vec::new(),
        };
        terminal::enable_raw_mode()?;
        if is_whole {
            execute!(io::stdout(), terminal::EnterAlternateScreen, Clear(ClearType::All))?;
        }
        // The second tells Shift-Enter from Enter. Windows has neither, and works without.
        let shift_enter = event::PushKeyboardEnhancementFlags(KeyboardEnhancementFlags::DISAMBIGUATE_ESCAPE_CODES);
        let _ = execute!(io::stdout(), event::EnableBracketedPaste, shift_enter);
        Ok(screen)
    }

    /// Its width and height.
    pub fn size(&self) -> (usize, usize) {
        let (width, height) = terminal::size().ok().filter(|size| size.0 > 0 && size.1 > 0).unwrap_or((80, 24));
        (width.into(), height.into())
    }

    /// Gives the view its keys and its news, until it is time to draw or it asks for more than that.
    pub async fn next(&mut self, view: &mut dyn View) -> Result<Step> {
        let mut has_changed = false;
        loop {
            let step = tokio::select! {
                biased;
                code = &mut self.told_to_end => return Err(Failure::Exit(code)),
                () = tokio::time::sleep_until(self.drawn_at + FRAME), if has_changed => return Ok(Step::Stay),
                event = self.events.next() => match event.transpose().map_err(unusable)? {
                    None => Step::Quit,
                    Some(Event::Resize(..)) => Step::Stay,
                    Some(Event::Key(key)) if key.kind == KeyEventKind::Release => continue,
                    Some(event) => view.handle(&event),
                },
                step = view.changed() => step,
            };
            if !matches!(step, Step::Stay) {
                return Ok(step);
            }
            has_changed = true;
        }
    }

    /// Below the prompt, `settled` is printed for good above the page.
    pub fn draw(&mut self, mut settled: Vec<Line>, mut page: Page) -> Result {
        if !self.has_colour {
            let spans = settled.iter_mut().chain(&mut page.lines).flat_map(|line| &mut line.spans);
            spans.for_each(|span| (span.style.fg, span.style.bg) = (None, None));
        }
        let drawn = match &mut self.whole {
            Some(terminal) => terminal.draw(|frame| paint(frame, &page)).map(drop),
            None => self.print(settled, page),
        };
        self.drawn_at = Instant::now();
        drawn.map_err(unusable)
    }

    fn print(&mut self, settled: Vec<Line>, Page { lines, cursor }: Page) -> io::Result<()> {
        let (width, mut output) = (self.size().0, Vec::new());
        // A terminal that has become narrower has wrapped the rows that were there.
        let rows: usize = self.redrawn.iter().map(|columns| columns.div_ceil(width).max(1)).sum();
        queue!(output, terminal::BeginSynchronizedUpdate, cursor::Hide, Print('\r'))?;
        move_up(&mut output, rows.saturating_sub(1))?;
        // In two steps, since tmux saves the whole screen to its history when it is cleared from the first cell.
        queue!(
            output,
            Clear(ClearType::CurrentLine),
            cursor::MoveRight(1),
            Clear(ClearType::FromCursorDown),
            Print('\r')
        )?;

        let lines: Vec<_> = lines.into_iter().map(|line| cut(line.spans, width)).collect();
        for (index, line) in settled.iter().chain(&lines).enumerate() {
            queue!(output, Print(if index == 0 { "" } else { "\r\n" }))?;
            for span in &line.spans {
                queue!(output, PrintStyledContent(without_resets(span.style).into_crossterm().apply(&span.content)))?;
            }
        }
        queue!(output, Print(if lines.is_empty() && !settled.is_empty() { "\r\n" } else { "" }))?;

        let (row, column) = cursor.unwrap_or((lines.len().saturating_sub(1), 0));
        move_up(&mut output, lines.len().saturating_sub(row + 1))?;
        queue!(output, cursor::MoveToColumn(column as u16), cursor::Show, terminal::EndSynchronizedUpdate)?;
        self.redrawn = lines.iter().take(row).map(|line| columns(&line.spans)).chain([column + 1]).collect();
        io::stdout().write_all(&output).and_then(|()| io::stdout().flush())
    }
}

/// Terminals take a move by 0 for a move by 1.
fn move_up(output: &mut Vec<u8>, rows: usize) -> io::Result<()> {
    if rows == 0 { Ok(()) } else { queue!(output, cursor::MoveUp(rows as u16)) }
}

fn without_resets(style: Style) -> Style {
    let is_set = |colour: &Color| *colour != Color::Reset;
    Style { fg: style.fg.filter(is_set), bg: style.bg.filter(is_set), ..Style::new().add_modifier(style.add_modifier) }
}

fn paint(frame: &mut ratatui::Frame, page: &Page) {
    for (line, row) in page.lines.iter().zip(frame.area().rows()) {
        frame.render_widget(line, row);
    }
    if let Some((row, column)) = page.cursor {
        frame.set_cursor_position((column as u16, row as u16));
    }
}

/// Each step is tried whatever became of the others, and there is nowhere to report one that fails.
fn give_back(is_whole: bool) {
    let _ = execute!(io::stdout(), event::PopKeyboardEnhancementFlags, event::DisableBracketedPaste);
    if is_whole {
        let _ = execute!(io::stdout(), terminal::LeaveAlternateScreen);
    }
    let _ = execute!(io::stdout(), cursor::Show);
    let _ = terminal::disable_raw_mode();
}

impl Drop for Screen {
    fn drop(&mut self) {
        match self.whole {
            Some(_) if std::thread::panicking() => {}
            Some(_) => give_back(true),
            None => {
                let _ = self.print(Vec::new(), Page::default());
                give_back(false);
            }
        }
    }
}
