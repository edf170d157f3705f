//! Tries every operation as every kind of caller, against a table that is written apart from the declarations.

use std::collections::BTreeSet;

use beeuni_api::{
    AccountRole, Body, Client, Narrowing, ProjectRole, SessionId,
    accounts::SetMember,
    audit::{ListAudit, Outcome},
    connectors::CallResult,
    server::GetOpenApi,
};

use crate::{audit::events_of, connectors::TRACKER, support::*};

/// The operator owns the account. The author is a project member, and started the session. The apps are the operator's.
const PEOPLE: &str = "operator admin manager author member viewer colleague stranger";
const ANYONE: &str = "PEOPLE browser app read_only_app other_project_app author_app author_read_only_app \
                      session sibling_session other_project_session leaked_session_token nobody";

/// Who may call what. A word in capitals stands for a group.
const MAY_CALL: &[(&str, &str)] = &[
    (
        ANYONE,
        "GetHealth GetOpenApi GetManifestSchema GetSetup GetResourceMetadata \
         GetAuthorizationServerMetadata RegisterClient ReviewAuthorization ExchangeToken RevokeToken",
    ),
    (
        "PEOPLE browser APPS SESSIONS",
        "GetMe ListProjects ListReview SearchRoutes DescribeRoute ListSystemSkills ReadSystemSkill",
    ),
    ("PEOPLE APPS SESSIONS", "ServeMcp"),
    ("PEOPLE browser APPS leaked_session_token nobody", "ServePage CompleteSetup SignIn StartLogin FinishLogin"),
    ("PEOPLE browser APPS leaked_session_token nobody", "ReadInvitation SignUp RequestPasswordReset ResetPassword"),
    ("operator admin browser app", "InviteMember ListInvitations WithdrawInvitation"),
    ("browser", "AcceptInvitation"),
    ("PEOPLE browser APPS", "ListAccounts ListDeletedProjects"),
    ("PEOPLE browser", "ListTokens CreateToken DeleteToken ListGrants RevokeGrant"),
    ("PEOPLE browser APPS leaked_session_token nobody", "SignInWithCode ListSsoDoors GetSsoDoor StartSso FinishSso"),
    ("PEOPLE browser", "GetSecurity ChangePassword StartTotp ConfirmTotp DisableTotp RenewRecoveryCodes"),
    ("PEOPLE browser", "ListBrowsers SignOutBrowser SignOutOtherBrowsers"),
    ("browser", "StartSsoLink"),
    ("operator admin browser app", "GetSso"),
    ("operator admin browser", "SetSso RemoveSso UnlinkSso"),
    ("browser", "SignOut AnswerAuthorization GetLogin AnswerLogin"),
    ("operator browser app", "CreateAccount"),
    ("operator admin browser", "ListScimTokens CreateScimToken DeleteScimToken"),
    ("operator admin browser", "ListOauthClients CreateOauthClient RotateOauthClientSecret DeleteOauthClient"),
    ("operator admin manager author member viewer browser", "ListProjectTokens CreateProjectToken"),
    // Only a SCIM token, which is good nowhere else.
    (
        "",
        "DescribeScim SearchScim RefuseScim ListScimUsers CreateScimUser GetScimUser ReplaceScimUser PatchScimUser \
         DeleteScimUser ListScimGroups CreateScimGroup GetScimGroup ReplaceScimGroup PatchScimGroup DeleteScimGroup",
    ),
    ("IN_ACCOUNT browser app read_only_app author_app author_read_only_app", "ListMembers ListProviders ListModels"),
    ("IN_ACCOUNT browser app author_app", "CreateProject"),
    ("operator admin browser app read_only_app", "ListAudit FollowAudit ExportAudit GetAuditRetention"),
    (
        "operator admin browser",
        "ListAuditWebhooks AddAuditWebhook RetryAuditWebhook RemoveAuditWebhook SetAuditRetention",
    ),
    (
        "operator admin browser app",
        "SetMember RemoveMember AddProvider SetProvider TestProvider RemoveProvider SetDefaultModel",
    ),
    ("READERS browser", "ListAccess ExplainAccess"),
    ("PEOPLE browser APPS SESSIONS", "ListPermissions"),
    (
        "IN_ACCOUNT browser app read_only_app author_app author_read_only_app",
        "ListGroups GetGroup ListGroupMembers ListPrincipals ListRoles ListAccountAccess ExplainAccountAccess \
         ListHeldRoles",
    ),
    (
        "operator admin browser app",
        "CreateGroup RenameGroup DeleteGroup AddToGroup RemoveGroupMember CreateRole UpdateRole DeleteRole \
         GrantAccountAccess RevokeAccountAccess",
    ),
    (
        "operator admin browser",
        "ListServiceAccounts CreateServiceAccount DeleteServiceAccount ListServiceTokens CreateServiceToken \
         DeleteServiceToken",
    ),
    ("READERS browser session sibling_session", "DiffRepository DownloadRepositoryPatch"),
    ("author author_app session", "DiffSession DownloadSessionPatch"),
    (
        "READERS browser session sibling_session",
        "GetProject ListAgents ListBranches ListRepositoryFiles ReadRepositoryFile DownloadRepositoryFile \
         ListSecrets ListSkills ReadSkill ListSessions ListProjectModels ResolveModel",
    ),
    ("MANAGERS browser author member author_app session sibling_session", "StartSession"),
    ("READERS browser session sibling_session", "ListConnectors SearchConnectorApps SearchActions DescribeAction"),
    ("MANAGERS browser author member author_app session sibling_session", "CallAction SyncConnector UploadAttachment"),
    ("READERS browser session sibling_session", "ListConnectorAccounts"),
    ("MANAGERS browser author member author_app session sibling_session", "ConnectConnector"),
    (
        "MANAGERS browser author member author_app",
        "GetConnectOptions SetConnectorCredential UpdateConnectorAccount RemoveConnectorAccount",
    ),
    ("operator admin manager browser author member", "ReuseConnectorAccount"),
    ("operator admin manager browser", "SetConnectorClient RemoveConnectorClient"),
    ("browser", "StartConnectorOauth FinishConnectorOauth"),
    (ANYONE, "GetConnectorClientMetadata"),
    ("READERS browser session sibling_session", "GetPolicy ExplainCall"),
    ("MANAGERS browser author member author_app session sibling_session", "AddConnector RemoveConnector"),
    ("operator admin manager author member browser", "SetPolicy AddRule RemoveRule"),
    ("READERS browser session sibling_session", "ListChanges GetChange ListChangeEvents"),
    (
        "MANAGERS browser author member author_app session sibling_session",
        "OpenChange UpdateChange CommentOnChange CloseChange ReopenChange",
    ),
    ("MANAGERS browser author member author_app", "RequestChanges"),
    ("MANAGERS browser", "MergeChange"),
    ("author author_app session", "PushSession"),
    (
        "READERS browser session sibling_session",
        "BrowseRepository SearchRepository DownloadRepositoryArchive ListCommits GetCommit",
    ),
    ("MANAGERS browser author member author_app session sibling_session", "WriteRepositoryFile DeleteRepositoryFile"),
    ("MANAGERS browser", "SetUpstream RemoveUpstream SyncUpstream"),
    ("MANAGERS browser author member author_app", "PushUpstreamBranch"),
    // Git takes a token, and never a cookie.
    ("READERS session sibling_session", "GitRefs GitFetch"),
    ("MANAGERS author member author_app session sibling_session", "GitPush"),
    (
        "MANAGERS browser",
        "UpdateProject DeleteProject RestoreProject GrantAccess RevokeAccess SetSecrets UnsetSecret SetProjectModel",
    ),
    ("MANAGERS browser", "ImportSecrets"),
    ("MANAGERS browser", "ListProjectGrants AssignProjectGrant RevokeProjectGrant ReopenProjectGrant"),
    ("MANAGERS browser author member author_app session sibling_session", "AddAgent UpdateAgent RemoveAgent AddSkill"),
    ("author author_app author_read_only_app session", "GetSession ReadTranscript FollowSession"),
    (
        "author author_app session",
        "SendMessage AnswerQuestion InterruptSession WakeSession StopSession RenameSession DeleteSession RestoreSession \
         RunCommand FollowJob CancelJob ReadSandboxFile DownloadSandboxFile WriteSandboxFile ListSandboxFiles GlobSandboxFiles \
         GrepSandboxFiles OpenSandboxText SaveSandboxText CombineSandboxText ListSandboxNames MakeSandboxFolder \
         MoveSandboxFile DeleteSandboxFile UploadSandboxFile UploadSandboxArchive DownloadSandboxArchive",
    ),
    ("author author_app author_read_only_app", "GetSharing"),
    ("author author_app", "ShareSession UnshareSession"),
    ("author", "DismissWriter"),
    ("author author_app session", "ForkSession ListPorts GetPreview ConnectPort"),
    // Only the author's own browser, which is not among these.
    ("", "GetPreviewTicket"),
    // On Beeuni's own host, it answers that nothing is there.
    ("PEOPLE browser APPS leaked_session_token nobody", "ServeSite"),
    ("author author_app session", "ListTerminals OpenTerminal AttachTerminal CloseTerminal"),
    // The session made the call that is held.
    ("MANAGERS browser read_only_app author author_app author_read_only_app session", "GetApproval"),
    ("operator admin manager author browser", "AnswerApproval DownloadApprovalFile"),
    // Only the built-in agent, which no request can pose as.
    ("", "CallModel"),
];

fn expand(names: &'static str) -> BTreeSet<&'static str> {
    let members = |name| match name {
        "PEOPLE" => expand(PEOPLE),
        "IN_ACCOUNT" => expand("operator admin manager author member viewer colleague"),
        "APPS" => expand("app read_only_app other_project_app author_app author_read_only_app"),
        "SESSIONS" => expand("session sibling_session other_project_session"),
        "MANAGERS" => expand("operator admin manager app"),
        "READERS" => expand("MANAGERS author member viewer read_only_app author_app author_read_only_app"),
        one => BTreeSet::from([one]),
    };
    names.split_whitespace().flat_map(members).collect()
}

enum Caller<'a> {
    Outside(Client),
    /// curl in a sandbox, with the session's token.
    Inside(&'a Person, SessionId),
}

impl Caller<'_> {
    /// Input is read after access is decided, so one that no operation takes shows the decision and changes nothing.
    async fn status(&self, method: &str, path: &str) -> TestResult<u16> {
        let (target, body) = (format!("{path}?not_a_field=1"), r#"{"not_a_field":1}"#);
        match self {
            Self::Outside(client) => {
                let request = http::Request::builder().method(method).uri(target).body(Body::from(body))?;
                Ok(client.send(request).await?.status().as_u16())
            }
            Self::Inside(owner, session_id) => {
                let command = format!(
                    "curl -s -o /dev/null -w '%{{http_code}}' -X {method} -d '{body}' \
                     -H \"Authorization: Bearer $BEEUNI_TOKEN\" \"$BEEUNI_API_URL{target}\""
                );
                Ok(owner.run(*session_id, &command).await?.stdout.parse()?)
            }
        }
    }
}

#[tokio::test]
async fn every_operation_admits_exactly_those_who_may_call_it() -> TestResult {
    let server = TestServer::start().await?;
    let mut people = Vec::new();
    for name in PEOPLE.split(' ') {
        people.push(server.sign_up(name).await?);
    }
    let [operator, admin, manager, author, member, viewer, colleague, _] = &people[..] else { unreachable!() };
    let account_id = operator.account_id;
    let (project, other_project) = (operator.create_project("shop").await?, operator.create_project("other").await?);
    for (person, role) in [(admin, AccountRole::Admin), (colleague, AccountRole::Member)] {
        operator.call(SetMember { account_id, email: person.email.clone(), role }).await?;
    }
    use ProjectRole::{Manager, Member, Viewer};
    for (person, role) in [(manager, Manager), (author, Member), (member, Member), (viewer, Viewer)] {
        operator.share_project(&project, person, role).await?;
    }
    operator.grant(other_project.project_id, author, Manager).await?;
    let session_id = author.open_sandbox(&project).await?.session_id;
    let tracker = "connectors: { tracker: { provider: openapi, spec: tracker.yaml, base_url: 'http://127.0.0.1:1' } }";
    operator.push_files(&project, &[("beeuni.yaml", tracker), ("tracker.yaml", TRACKER)]).await?;
    let held = author.run(session_id, r#"beeuni connectors call tracker.delete_issue '{"id": "1"}' --json"#).await?;
    let approval_id = serde_json::from_str::<CallResult>(&held.stdout)?.approval_id.unwrap();
    let leaked = author.run(session_id, "printf %s $BEEUNI_TOKEN").await?.stdout;

    let mut callers: Vec<_> =
        PEOPLE.split(' ').zip(&people).map(|(name, person)| (name, Caller::Outside(Client::clone(person)))).collect();
    let read_only = Narrowing { read_only: true, project_ids: None };
    for (name, person, narrowing) in [
        ("app", operator, Narrowing::default()),
        ("read_only_app", operator, read_only.clone()),
        (
            "other_project_app",
            operator,
            Narrowing { read_only: false, project_ids: Some(vec![other_project.project_id]) },
        ),
        ("author_app", author, Narrowing::default()),
        ("author_read_only_app", author, read_only),
    ] {
        callers.push((name, Caller::Outside(server.approve_app(person, name, narrowing).await?.clone())));
    }
    callers.extend([
        ("browser", Caller::Outside(server.browser(operator).await?)),
        ("nobody", Caller::Outside(server.anonymous())),
        ("leaked_session_token", Caller::Outside(server.client(&leaked))),
        ("session", Caller::Inside(author, session_id)),
        ("sibling_session", Caller::Inside(author, author.open_sandbox(&project).await?.session_id)),
        ("other_project_session", Caller::Inside(author, author.open_sandbox(&other_project).await?.session_id)),
    ]);
    assert_eq!(callers.iter().map(|(name, _)| *name).collect::<BTreeSet<_>>(), expand(ANYONE));

    let mut untried: BTreeSet<_> = MAY_CALL.iter().flat_map(|(_, operations)| operations.split_whitespace()).collect();
    let mut refused_actions = BTreeSet::new();
    let document = server.anonymous().call(GetOpenApi {}).await?;
    for (template, methods) in document["paths"].as_object().unwrap() {
        let path = template.replace("{accountId}", account_id.as_str());
        let path = path.replace("{projectId}", project.project_id.as_str()).replace("{sessionId}", session_id.as_str());
        let path = path.replace("{approvalId}", approval_id.as_str());
        let is_in_account = path != *template;
        let path = path.replace("{repository}", "shop.git").replace(['{', '}'], "");
        for (method, operation) in methods.as_object().unwrap() {
            let name = operation["operationId"].as_str().unwrap();
            assert!(untried.remove(name), "say in MAY_CALL who may call {name}");
            let (expected, _) =
                MAY_CALL.iter().find(|(_, names)| names.split_whitespace().any(|it| it == name)).unwrap();

            let mut admitted = BTreeSet::new();
            for (caller_name, caller) in &callers {
                match caller.status(&method.to_uppercase(), &path).await? {
                    403 if is_in_account => {
                        refused_actions.insert(operation["x-audit-action"].as_str().unwrap());
                    }
                    401 | 403 => {}
                    status => assert!(status < 500 && admitted.insert(*caller_name), "{name}, {caller_name}: {status}"),
                }
            }
            assert_eq!(admitted, expand(expected), "those who may call {name}");
        }
    }
    assert_eq!(untried, BTreeSet::new(), "these operations are not mounted");

    for action in refused_actions {
        let refusals =
            ListAudit { action: Some(action.into()), outcome: Some(Outcome::Denied), ..events_of(account_id) };
        assert!(!operator.call(refusals).await?.events.is_empty(), "no refusal of {action} is in the audit log");
    }
    server.finish().await
}
