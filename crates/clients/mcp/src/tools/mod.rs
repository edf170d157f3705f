//! The tools, one file a family. To add one, declare it with `tool!`, write its function, and list it here.

mod api;
mod catalogue;
mod cli;
mod connector_setup;
mod connectors;
mod projects;
mod sandbox;
mod sessions;

use crate::tool::Tool;

/// In the order of `tools/list`.
pub(crate) fn all() -> Vec<Tool> {
    let slots = cli::Slots::default();
    vec![
        Tool::new(projects::list_projects),
        Tool::new(sessions::start_session),
        Tool::new(sessions::send_message),
        Tool::new(sessions::read_session).with_long_results(),
        Tool::new(sessions::list_sessions),
        Tool::new(sandbox::run_command),
        Tool::new(sandbox::read_file).with_long_results(),
        Tool::new(sandbox::write_file),
        Tool::new(sandbox::list_files).with_long_results(),
        Tool::new(projects::read_skill).with_long_results(),
        Tool::new(connectors::list_connectors),
        Tool::new(connectors::search_connector_actions),
        Tool::new(connectors::describe_connector_action).with_long_results(),
        Tool::new(connectors::call_connector).with_long_results(),
        Tool::new(connectors::upload_attachment),
        Tool::new(connector_setup::connect_connector),
        Tool::new(catalogue::search_connector_apps),
        Tool::new(connector_setup::add_connector),
        Tool::new(connector_setup::remove_connector),
        Tool::with_caller(move |caller, arguments| cli::beeuni(slots.clone(), caller, arguments)),
        Tool::new(api::search_api),
        Tool::new(api::describe_api),
        Tool::new(api::call_api).with_long_results(),
    ]
}
