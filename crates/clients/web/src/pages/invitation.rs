//! Where an invitation's link leads.

use askama::Template;
use beeuni_api::{
    Plaintext,
    invitations::{AcceptInvitation, Offer, ReadInvitation, SignUp},
    users::{GetMe, Me},
};

use super::sign_in;
use crate::{
    Result,
    respond::{redirect, render},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "invitation.html")]
struct InvitationPage {
    visit: Visit,
    offer: Offer,
    me: Option<Me>,
}

impl InvitationPage {
    fn is_invitee(&self) -> bool {
        self.me.as_ref().is_some_and(|me| me.email == self.offer.email)
    }

    fn sign_in_path(&self) -> String {
        sign_in::path_leading_to(self.visit.target())
    }
}

fn token(visit: &Visit) -> Plaintext {
    visit.query.text("token").into()
}

pub async fn show(visit: Visit) -> Result {
    let offer = visit.call(ReadInvitation { token: token(&visit) }).await?;
    let me = visit.call(GetMe {}).await.ok();
    render(&InvitationPage { visit, offer, me })
}

pub async fn accept(visit: Visit) -> Result {
    visit.call(AcceptInvitation { token: token(&visit) }).await?;
    redirect("/projects")
}

pub async fn sign_up(visit: Visit) -> Result {
    let session = visit.call(SignUp { token: token(&visit), password: visit.form.text("password").into() }).await?;
    sign_in::enter(&visit, &session, "/projects")
}
