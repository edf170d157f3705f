//! The steps of every request: route, authenticate, authorize, handle, audit.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use beeuni_api::{
    Body, CredentialKind, Credentials, Kind, McpTool, Operation, PathArguments, Permission, Place, Problem, Reply,
    Request, RequestId, Response, Socket, Spec, audit::Outcome, field_of_placeholder, ports::ServeSite,
    server::bearer_challenge, sessions::ForkSession, socket::Handshake,
};
use bytes::Bytes;
use futures_util::FutureExt;
use http::{HeaderValue, StatusCode, header};

use crate::{
    Caller, Channel, Core, Error, Result,
    audit::Writer,
    authorize::admit_credential,
    registry::{Admitted, Registry, Route},
    sites::is_foreign,
    sockets::Guard,
};

const BODY_TIMEOUT: Duration = Duration::from_secs(120);

impl Core {
    pub(crate) fn registry(&self) -> Result<&Registry, Problem> {
        self.registry.get().ok_or_else(|| Problem::unavailable("The server is starting. Try again in a moment."))
    }

    pub(crate) async fn answer(self: &Arc<Self>, mut request: Request) -> Response {
        let is_for_a_site = self.sites.label_of(request.headers()).is_some();
        if !is_for_a_site {
            self.ignore_borrowed_cookie(&mut request);
        }
        let path = if is_for_a_site { ServeSite::SPEC.path() } else { request.uri().path() };
        let found = self.registry().and_then(|routes| routes.find(request.method().as_str(), path));
        let (route, path) = match found {
            Ok(found) => found,
            Err(problem) => return problem.to_response(),
        };
        // A change that has begun is finished, even if its caller hangs up. Raw routes that need no credential keep
        // that promise through the calls that they make.
        let may_be_dropped = request.method().is_safe() || (route.spec.is_raw() && route.spec.permission.is_none());
        let answering = self.clone().answer_route(route.clone(), path, request);
        if may_be_dropped {
            return answering.await;
        }
        tokio::spawn(answering).await.unwrap_or_else(|_| Problem::unavailable("The server is stopping.").to_response())
    }

    async fn answer_route(self: Arc<Self>, route: Arc<Route>, path: PathArguments, request: Request) -> Response {
        let request_id = RequestId::generate();
        let mcp_tool = request.extensions().get::<McpTool>().map(|tool| tool.name);
        let writer = self.audit.writer(request_id, route.spec.audit_action, mcp_tool);

        let handled = AssertUnwindSafe(self.admit_and_handle(&route, path, request, writer.clone())).catch_unwind();
        let mut response = match handled.await.unwrap_or_else(|_| Err(Error::internal("a handler panicked"))) {
            Ok(response) => response,
            Err(error) => self.refusal(route.spec, &error.into_problem(request_id)),
        };
        writer.conclude(Outcome::of(response.status()));

        // A tool passes on no header.
        if mcp_tool.is_none() {
            let headers = response.headers_mut();
            headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
            headers.extend(HeaderValue::from_str(request_id.as_str()).map(|id| (REQUEST_ID, id)));
        }
        response
    }

    async fn admit_and_handle(
        self: &Arc<Self>,
        route: &Route,
        path: PathArguments,
        mut request: Request,
        writer: Writer,
    ) -> Result<Response> {
        let spec = route.spec;
        admit_road(spec, &request)?;
        let caller = match spec.permission {
            Some(permission) => Some(self.admit(spec, permission, &path, &request, &writer).await?),
            None => None,
        };
        let body =
            if spec.takes_body() && !spec.is_raw() { read_body(spec, &mut request).await? } else { Bytes::new() };
        let mut guard = None;
        if spec.kind == Kind::Socket {
            Handshake::require(&request)?;
            guard = caller.clone().zip(spec.permission).map(|((caller, place), permission)| Guard {
                core: self.clone(),
                caller,
                place,
                permission,
                request_id: writer.request_id(),
            });
        }
        let response = (route.handler)(Admitted { caller, path, body, request, writer })?.await?;
        Ok(match guard {
            Some(guard) => guard.watch(Socket::from_response(response).await?).into_response(),
            None => response,
        })
    }

    /// Runs before the body is read, so a stranger costs little and learns nothing from input errors.
    async fn admit(
        &self,
        spec: &Spec,
        permission: Permission,
        path: &PathArguments,
        request: &Request,
        writer: &Writer,
    ) -> Result<(Arc<Caller>, Place)> {
        let caller = match request.extensions().get::<Arc<Caller>>() {
            Some(just_authenticated) => just_authenticated.clone(),
            None => self.authenticate(request, spec.kind).await?,
        };
        self.audit.has_room()?;
        writer.identify(caller.clone());
        request.extensions().get().inspect(|tool| McpTool::note_audited(tool));

        self.expire_roles_if_due().await?;
        let field = field_of_placeholder(permission.holders().placeholder().trim_matches(['{', '}']));
        let target = path.iter().find(|(name, _)| *name == field).map_or("", |(_, value)| value);
        let standing = self.standing(&caller, permission, target).await?;
        writer.locate(standing.place());

        self.require_own_origin(spec, &caller, request)?;
        admit_credential(spec.credentials, &caller, request)?;
        standing.permits(&caller, permission)?;
        // A fork changes only its copy.
        if permission == Permission::UseSandbox && !only_reads(spec, request) && spec.name != ForkSession::SPEC.name {
            Box::pin(self.count_as_writer(&caller, permission, standing.place())).await?;
        }
        Ok((caller, standing.place()))
    }

    /// A browser sends the cookie with other sites' requests too.
    fn require_own_origin(&self, spec: &Spec, caller: &Caller, request: &Request) -> Result<(), Problem> {
        let is_own = request.headers().get(header::ORIGIN).is_some_and(|origin| *origin == self.public_url);
        if is_own || caller.kind != CredentialKind::BrowserSession || only_reads(spec, request) {
            return Ok(());
        }
        let detail =
            format!("This change did not come from Beeuni's own pages. Open {} and try again.", self.public_url);
        Err(Problem::forbidden(detail).with_code("wrong_origin"))
    }

    /// A page on a neighbouring host, such as a preview, has the browser send the cookie with its reads as well.
    fn ignore_borrowed_cookie(&self, request: &mut Request) {
        let only_reads = request.method().is_safe() && !request.headers().contains_key(header::UPGRADE);
        if only_reads && is_foreign(request, &self.public_url, &["document"]) {
            request.headers_mut().remove(header::COOKIE);
        }
    }

    fn refusal(&self, spec: &Spec, problem: &Problem) -> Response {
        let mut response = problem.to_response();
        if spec.kind == Kind::Git {
            // Git shows the person a plain-text body, and no other.
            *response.body_mut() = format!("{problem}\n").into();
            response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
        }
        if response.status() == StatusCode::UNAUTHORIZED {
            let challenge = match spec.kind {
                Kind::Git => HeaderValue::from_static("Basic realm=\"Beeuni\""),
                _ => bearer_challenge(&self.public_url, problem),
            };
            response.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
        }
        response
    }
}

fn only_reads(spec: &Spec, request: &Request) -> bool {
    request.method().is_safe() && spec.kind != Kind::Socket
}

/// Keeps tools and sandboxes from the routes that look at no credential, and so could free them from their own.
fn admit_road(spec: &Spec, request: &Request) -> Result<(), Problem> {
    let is_tool = request.extensions().get::<McpTool>().is_some();
    if is_tool && spec.is_raw() {
        let detail = "This path speaks another protocol, and no tool can call it. `search_api` finds those that can.";
        return Err(Problem::forbidden(detail));
    }
    if is_tool && spec.is_upload() {
        let detail = "This route takes a stream of bytes, which no tool can send. Use `write_file`.";
        return Err(Problem::invalid_input(detail));
    }
    if spec.credentials == Credentials::Direct && (is_tool || Channel::of(request) != Channel::Network) {
        return Err(Problem::forbidden("No tool or sandbox can sign in or open the web app. Ask a person to do it."));
    }
    Ok(())
}

const REQUEST_ID: header::HeaderName = header::HeaderName::from_static("x-request-id");

async fn read_body(spec: &Spec, request: &mut Request) -> Result<Bytes, Problem> {
    let body = std::mem::replace(request.body_mut(), Body::empty());
    tokio::time::timeout(BODY_TIMEOUT, body.bytes(spec.max_body_bytes)).await.unwrap_or_else(|_| {
        Err(Problem::new(StatusCode::REQUEST_TIMEOUT, "timeout", "The body took too long to arrive. Try again."))
    })
}
