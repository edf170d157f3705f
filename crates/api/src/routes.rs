//! The API's account of itself: finding a route, and reading what it takes.

use serde_json::Value;

use crate::{
    can,
    operation::{operation, types},
};

operation! {
    /// Search the API's routes by keyword, best match first.
    SearchRoutes: GET "/v1/routes",
    input: {
        query: String,
        /// 10 by default, 50 at most.
        limit: Option<u32>,
    },
    output: RouteList,
    requires: can::ReadSelf,
    credentials: Any,
    audit: "route.search",

    /// Describe one route of the API: its parameters, body and response.
    DescribeRoute: GET "/v1/routes/description",
    input: {
        method: String,
        /// With its placeholders, or with values in their place.
        path: String,
    },
    output: RouteDescription,
    requires: can::ReadSelf,
    credentials: Any,
    audit: "route.describe",
}

types! {
    RouteSummary { method: String, path: String, summary: String }
    RouteList { routes: Vec<RouteSummary> }

    RouteDescription {
        method: String,
        path: String,
        description: String,
        /// The permission that the caller needs.
        permission: Option<String>,
        /// Those in the path and the query, as OpenAPI writes them.
        parameters: Value,
        /// A JSON Schema, or null for a route that takes no body.
        request_body: Value,
        /// A JSON Schema of the answer or of each event, or null for an answer that is not JSON.
        response: Value,
        response_type: String,
        /// Types that contain themselves, which the schemas refer to.
        #[serde(rename = "$defs", default, skip_serializing_if = "serde_json::Map::is_empty")]
        definitions: serde_json::Map<String, Value>,
    }
}
