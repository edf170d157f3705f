//! The web app. A page is a few API calls and a template, and each of its forms is one more call.

mod address;
mod assets;
mod conversation;
mod cookies;
mod diff;
mod fields;
mod frame;
mod icon;
mod links;
mod markdown;
mod pages;
mod respond;
mod router;
mod settings;
mod terminal;
mod visit;
mod when;

pub use router::WebApp;

type Result<T = beeuni_api::Response> = std::result::Result<T, beeuni_api::Problem>;
