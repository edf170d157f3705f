//! Where a value is among a call's arguments.

use std::{fmt, rc::Rc};

use crate::wording::shorten;

const MAX_NAME_CHARS: usize = 80;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Place(Vec<Step>);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Step {
    Field(Rc<str>),
    Item(usize),
}

impl Place {
    pub(super) fn field(&self, name: &str) -> Self {
        self.then(Step::Field(name.into()))
    }

    pub(super) fn item(&self, index: usize) -> Self {
        self.then(Step::Item(index))
    }

    fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    /// 1 for an argument itself.
    pub(super) fn depth(&self) -> usize {
        self.0.len()
    }

    /// The argument that it is in.
    pub(super) fn argument(&self) -> &str {
        if let Some(Step::Field(name)) = self.0.first() { name } else { "" }
    }
}

/// Such as `body.items[0].price`, in backticks.
impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return formatter.write_str("`args`");
        }
        write!(formatter, "`{}", shorten(self.argument(), MAX_NAME_CHARS))?;
        for step in &self.0[1..] {
            match step {
                Step::Field(name) => write!(formatter, ".{}", shorten(name, MAX_NAME_CHARS))?,
                Step::Item(index) => write!(formatter, "[{index}]")?,
            }
        }
        formatter.write_str("`")
    }
}
