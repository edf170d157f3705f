//! What a person sees when a page cannot be shown.

use askama::Template;
use beeuni_api::Problem;

use super::sign_in;
use crate::{
    Result,
    respond::{redirect, render},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    visit: &'a Visit,
    problem: &'a Problem,
}

impl ErrorPage<'_> {
    fn title(&self) -> &'static str {
        match self.problem.status {
            _ if self.problem.code == "wrong_origin" => "Wrong address",
            403 => "You have no access",
            404 => "Nothing is here",
            500.. => "Something went wrong",
            _ => "That did not work",
        }
    }
}

pub fn needs_sign_in(problem: &Problem) -> bool {
    matches!(problem.code.as_str(), "unauthenticated" | "invalid_token")
}

pub fn show(visit: &Visit, problem: &Problem) -> Result {
    if needs_sign_in(problem) {
        return redirect(&sign_in::path_leading_to(visit.target()));
    }
    let mut response = render(&ErrorPage { visit, problem })?;
    *response.status_mut() = problem.status();
    Ok(response)
}
