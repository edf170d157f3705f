//! Single sign-on: an account's OpenID Connect provider, and signing in through it.

use crate::{
    AccountId, Anyone, Done, Name, Plaintext, Problem, can, checked_text, excerpt,
    operation::{operation, types},
    users::{BrowserSession, Email},
};

/// The code of `FinishSso`'s problem for a user who has to sign in with their password and link first.
pub const LINK_NEEDED: &str = "link_needed";
/// The code of the problem for a credential that did not come through the provider that an account requires.
pub const SSO_REQUIRED: &str = "sso_required";

/// Each account has its own, so that one's provider cannot pass off another's answer as its own.
pub fn redirect_uri(public_url: &str, account_id: AccountId) -> String {
    format!("{public_url}/sso/callback/{account_id}")
}

operation! {
    /// Show an account's single sign-on (SSO) through OpenID Connect.
    GetSso: GET "/v1/accounts/{accountId}/sso",
    input: { account_id: AccountId },
    output: Sso,
    requires: can::ManageSso,
    credentials: NotSessions,
    audit: "sso.read",

    /// Set up or change an account's single sign-on (SSO). What is left out stays as it is. A new issuer or client
    /// forgets every link, and ends the browser sessions of the old one.
    SetSso: PATCH "/v1/accounts/{accountId}/sso",
    input: {
        account_id: AccountId,
        /// Needed at first.
        name: Option<SsoName>,
        /// The provider's issuer URL. Needed at first.
        issuer: Option<String>,
        /// Needed at first.
        client_id: Option<String>,
        /// Empty for a public client. It is never sent to another issuer than the one that it was given with.
        client_secret: Option<Plaintext>,
        /// Someone new with a verified address in one of these becomes a member by signing in.
        domains: Option<Vec<Domain>>,
        /// The claim that lists a person's groups. At first `groups`.
        groups_claim: Option<Name>,
        /// Replaces them all.
        group_mappings: Option<Vec<GroupMapping>>,
        /// Whether all but the owners must come through the provider.
        required: Option<bool>,
        /// Whether the server's sign-in page has a button for it, which only the operator can turn on.
        listed: Option<bool>,
    },
    output: Sso,
    requires: can::ManageSso,
    credentials: Human,
    audit: "sso.set",

    /// Turn off an account's single sign-on (SSO), and end the browser sessions that came through it.
    RemoveSso: DELETE "/v1/accounts/{accountId}/sso",
    input: { account_id: AccountId },
    output: Done,
    requires: can::ManageSso,
    credentials: Human,
    audit: "sso.remove",

    /// Forget who a person is at the single sign-on provider, as after it has made them anew.
    UnlinkSso: DELETE "/v1/accounts/{accountId}/sso/links",
    input: { account_id: AccountId, email: Email },
    output: Done,
    requires: can::ManageSso,
    credentials: Human,
    audit: "sso.unlink",

    /// List the single sign-ons that the sign-in page offers.
    ListSsoDoors: GET "/v1/auth/sso",
    input: {},
    output: SsoDoorList,
    requires: Anyone,
    credentials: Direct,
    audit: "sso.list_doors",

    /// Say where a single sign-on leads.
    GetSsoDoor: GET "/v1/auth/sso/{name}",
    input: { name: SsoName },
    output: SsoDoor,
    requires: Anyone,
    credentials: Direct,
    audit: "sso.read_door",

    /// Begin a single sign-on.
    StartSso: POST "/v1/auth/sso/{name}/start",
    input: {
        name: SsoName,
        /// Comes back from `FinishSso`.
        next: Option<String>,
    },
    output: StartedSso,
    requires: Anyone,
    credentials: Direct,
    audit: "sso.start",

    /// Begin a single sign-on that links the caller, who signed in with a password, to whoever the provider names.
    StartSsoLink: POST "/v1/auth/sso/{name}/link",
    input: { name: SsoName, next: Option<String> },
    output: StartedSso,
    requires: can::ManageSelf,
    credentials: Browser,
    audit: "sso.start_link",

    /// Finish a single sign-on. The browser session reaches only the provider's account.
    FinishSso: POST "/v1/auth/sso-session",
    input: {
        /// The one in the redirect URI that the browser came to.
        account_id: AccountId,
        /// The query that it brought there.
        query: Plaintext,
        flow: Plaintext,
    },
    output: FinishedSso,
    requires: Anyone,
    credentials: Direct,
    audit: "user.sign_in_with_sso",
}

checked_text! {
    /// The last part of an account's sign-in link, such as `acme`.
    SsoName,
    |text| {
        let name = text.trim().to_ascii_lowercase();
        if name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') && (1..=40).contains(&name.len()) {
            Ok(name)
        } else {
            Err(format!("{} cannot be a sign-in name. Use 1 to 40 letters, digits or dashes.", excerpt(text)))
        }
    }
}

checked_text! {
    /// What follows the @ of an address. It does not cover its subdomains.
    Domain,
    |text| {
        let domain = text.trim().trim_start_matches('@').to_lowercase();
        let is_label = |label: &str| !label.is_empty() && label.chars().all(|it| it.is_alphanumeric() || it == '-');
        if domain.len() <= 253 && domain.split('.').all(is_label) {
            Ok(domain)
        } else {
            Err(format!("{} is not a domain. Write it as example.com.", excerpt(text)))
        }
    }
}

types! {
    Sso {
        /// To register with the provider.
        redirect_uri: String,
        provider: Option<SsoProvider>,
    }

    SsoProvider {
        name: String,
        sign_in_url: String,
        issuer: String,
        client_id: String,
        has_secret: bool,
        domains: Vec<String>,
        groups_claim: String,
        group_mappings: Vec<GroupMapping>,
        required: bool,
        listed: bool,
        /// How many people have signed in through it.
        linked_people: u32,
    }

    #[serde(deny_unknown_fields)]
    GroupMapping {
        /// As the provider's claim has it.
        provider_group: String,
        /// The name of a group of the account.
        group: String,
    }

    SsoDoor {
        name: String,
        /// The provider's.
        host: String,
    }
    SsoDoorList { doors: Vec<SsoDoor> }

    StartedSso {
        /// Where to send the browser.
        url: String,
        /// For `FinishSso`. Keep it in this browser alone, which is what ties the provider's answer to it.
        flow: Plaintext,
    }

    FinishedSso { session: BrowserSession, next: Option<String> }
}

/// As people type it: `Engineering=developers`. The last `=` divides it, since an LDAP name has some of its own.
impl std::str::FromStr for GroupMapping {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        match text.rsplit_once('=').map(|(theirs, ours)| (theirs.trim(), ours.trim())) {
            Some((theirs, ours)) if !theirs.is_empty() && !ours.is_empty() => {
                Ok(Self { provider_group: theirs.into(), group: ours.into() })
            }
            _ => Err(Problem::invalid_input(format!(
                "{} is not a group mapping. Write the provider's group, =, and a group of this account.",
                excerpt(text)
            ))),
        }
    }
}

impl std::fmt::Display for GroupMapping {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}={}", self.provider_group, self.group)
    }
}
