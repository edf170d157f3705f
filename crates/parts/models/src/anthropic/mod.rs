mod answer;
mod request;

pub(crate) use answer::Reading;
pub(crate) use request::request;
