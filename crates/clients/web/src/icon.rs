//! Icons: stroked paths on a grid of 16 by 16, for `ui::icon`.

pub const ALERT: &str = "M8 2.2l6.2 11H1.8zM8 6.5v3M8 11.3v.01";
pub const APP: &str = "M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z";
pub const BOOK: &str =
    "M8 4.2C6.8 3.2 5 2.8 2 2.8v9.4c3 0 4.8.4 6 1.4 1.2-1 3-1.4 6-1.4V2.8c-3 0-4.8.4-6 1.4zM8 4.2v9.4";
pub const BOT: &str = "M3 6a1 1 0 011-1h8a1 1 0 011 1v6a1 1 0 01-1 1H4a1 1 0 01-1-1zM8 5V2.5M6 8.5v1M10 8.5v1";
pub const CHECK: &str = "M3 8.5L6.5 12 13 4.5";
pub const CHEVRON: &str = "M4.5 6.5L8 10l3.5-3.5";
pub const CLOUD: &str = "M4.5 12.5a3 3 0 01-.4-5.97 4 4 0 017.8 0 3 3 0 01-.4 5.97z";
pub const CODE: &str = "M5 4.5L1.5 8 5 11.5M11 4.5L14.5 8 11 11.5M9 3l-2 10";
pub const COPY: &str = "M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3";
pub const FILE: &str = "M3.5 1.8h5.5l3.5 3.5v8.9h-9zM9 1.8v3.5h3.5";
pub const FLAG: &str = "M3.5 14V2.5h9l-2 3.25 2 3.25h-9";
pub const FOLDER: &str = "M2 4a1 1 0 011-1h3l1.5 2H13a1 1 0 011 1v6a1 1 0 01-1 1H3a1 1 0 01-1-1z";
pub const INBOX: &str = "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.8h3l1-1.8H14";
pub const INFO: &str = "M8 2a6 6 0 100 12A6 6 0 008 2zM8 7.5V11M8 5.2v.01";
pub const KEY: &str = "M5 8a3 3 0 100 6 3 3 0 000-6zM7.2 8.8L13.5 2.5M11.5 4.5l2 2M9.5 6.5L11 8";
pub const LEAVE: &str = "M6.5 2.5h-4v11h4M6.5 8H14M11 5l3 3-3 3";
pub const LINK: &str = "M6.5 9.5l3-3M7 4.5l1-1a3.2 3.2 0 014.5 4.5l-1 1M9 11.5l-1 1A3.2 3.2 0 013.5 8l1-1";
pub const LOCK: &str = "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 015 0v2";
pub const MENU: &str = "M2.5 4h11M2.5 8h11M2.5 12h11";
pub const PLUG: &str = "M6 1.5v3M10 1.5v3M3.5 4.5h9V7a4.5 4.5 0 01-9 0zM8 11.5v3";
pub const PLUS: &str = "M8 3v10M3 8h10";
pub const PULL: &str = "M4 2a1.7 1.7 0 100 3.4A1.7 1.7 0 004 2zM4 5.4V14M12 10.6a1.7 1.7 0 100 3.4 1.7 1.7 0 000-3.4zM12 10.6V5.7a2 2 0 00-2-2H8";
pub const SHIELD: &str = "M8 1.8l5.5 2v4c0 3.2-2.3 5.3-5.5 6.4-3.2-1.1-5.5-3.2-5.5-6.4v-4z";
pub const SLIDERS: &str = "M2 4.5h8M13 4.5h1M10 2.5v4M2 11.5h1M6 11.5h8M6 9.5v4";
pub const SPARK: &str = "M8 1.8l1.7 4.5L14.2 8 9.7 9.7 8 14.2 6.3 9.7 1.8 8l4.5-1.7z";
pub const SPEECH: &str = "M2.5 4a1 1 0 011-1h9a1 1 0 011 1v6a1 1 0 01-1 1h-5l-3 2.5V11h-1a1 1 0 01-1-1z";
pub const TERMINAL: &str = "M3 4.5L6.5 8 3 11.5M8.5 12H13";
pub const DOTS: &str = "M3.2 7.6v.8M8 7.6v.8M12.8 7.6v.8";
pub const EXPAND: &str = "M9.5 2.5h4v4M13.5 2.5L9 7M6.5 13.5h-4v-4M2.5 13.5L7 9";
pub const GLOBE: &str = "M8 2a6 6 0 100 12A6 6 0 008 2zM2 8h12M8 2c-3.2 3.3-3.2 8.7 0 12M8 2c3.2 3.3 3.2 8.7 0 12";
pub const PENCIL: &str = "M2.5 13.5l.7-3L11 2.7l2.3 2.3-7.8 7.8zM9.5 4.2l2.3 2.3";
pub const PLAY: &str = "M4.5 3l8 5-8 5z";
pub const SEARCH: &str = "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.3 10.3l3.2 3.2";
pub const STOP: &str = "M4 5a1 1 0 011-1h6a1 1 0 011 1v6a1 1 0 01-1 1H5a1 1 0 01-1-1z";
