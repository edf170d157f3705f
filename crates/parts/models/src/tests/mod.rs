mod answers;
mod failures;
mod requests;

use crate::{Dialect, Format};

const CHAT: Format = Format::Chat(Dialect::Plain);
