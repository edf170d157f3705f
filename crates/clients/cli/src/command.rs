//! A command is declared once. Its parsing, its help and its refusal in the `beeuni` tool follow from that.

use clap::ArgMatches;
use futures_util::future::BoxFuture;

use crate::{context::Cli, failure::Result, needs::Need};

pub struct Command {
    /// The words after `beeuni`, such as `tokens apps ls`.
    pub path: &'static str,
    /// Other spellings of the last word.
    pub aliases: &'static [&'static str],
    pub needs: &'static [Need],
    /// Absent where the name is only known so that the tool can refuse it.
    pub body: Option<Body>,
}

pub struct Body {
    pub help: &'static str,
    /// Each as it is typed after `beeuni`.
    pub examples: &'static [&'static str],
    pub add_arguments: fn(clap::Command) -> clap::Command,
    pub run: for<'a> fn(&'a Cli, ArgMatches) -> BoxFuture<'a, Result>,
}

/// Declares a module's `COMMANDS`. Each names a struct for its arguments, which take clap's attributes, and the
/// function that gets them.
macro_rules! commands {
    ($(
        $(#[doc = $help:literal])+
        $(#[command($($setting:tt)*)])?
        $name:ident: $path:literal $(| $alias:literal)* => $handler:expr,
        args: { $($(#[$($attribute:tt)*])* $field:ident: $type:ident $(<$item:ty>)?),* $(,)? },
        $(needs: $needs:expr,)?
        examples: [$($example:literal),+ $(,)?],
    )+) => {
        $(
            #[derive(clap::Args)]
            #[group(skip)]
            $(#[command($($setting)*)])?
            struct $name {
                $($(#[$($attribute)*])* $field: $type $(<$item>)?),*
            }
        )+

        pub const COMMANDS: &[$crate::command::Command] = &[$($crate::command::Command {
            path: $path,
            aliases: &[$($alias),*],
            needs: [$(&$needs as &[_],)? &[]][0],
            body: Some($crate::command::Body {
                help: concat!($($help),+).trim_ascii(),
                examples: &[$($example),+],
                add_arguments: <$name as clap::Args>::augment_args,
                run: |cli, mut matches| {
                    Box::pin(async move {
                        ($handler)(cli, <$name as clap::FromArgMatches>::from_arg_matches_mut(&mut matches)?).await
                    })
                },
            }),
        }),+];
    };
}
pub(crate) use commands;
