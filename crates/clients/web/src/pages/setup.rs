//! Creating the first user.

use askama::Template;
use beeuni_api::users::{CompleteSetup, GetSetup};

use super::sign_in;
use crate::{
    Result,
    respond::{redirect, render},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "setup.html")]
struct SetupPage {
    visit: Visit,
}

pub async fn show(visit: Visit) -> Result {
    if !visit.call(GetSetup {}).await?.needed {
        return redirect("/sign-in");
    }
    render(&SetupPage { visit })
}

pub async fn complete(visit: Visit) -> Result {
    let setup = CompleteSetup {
        token: visit.query.text("token").into(),
        email: visit.form.parse("email")?,
        password: visit.form.text("password").into(),
    };
    sign_in::enter(&visit, &visit.call(setup).await?, "/first-steps")
}
