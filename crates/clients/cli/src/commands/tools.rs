//! The project's own tools, in a local `beeuni.yaml`.

use beeuni_manifest::{Config, Tool, ToolDeclaration, did_you_mean, quoted, rewrite};
use serde_json::json;

use super::prelude::*;
use crate::folder::Folder;

const TAKES_EFFECT: &str = "It takes effect on the default branch: run `beeuni ship`.";

commands! {
    /// List the tools that this folder's beeuni.yaml gives to agents
    Ls: "tools ls" => list,
    args: {},
    needs: [needs::LOCAL_MANIFEST],
    examples: ["tools ls"],

    /// Declare a command as a tool that agents can call
    Add: "tools add" => add,
    args: {
        /// What the model calls it
        name: String,
        /// A bash command, which runs at the top of the checkout [default: scripts/<name>]
        #[arg(long, alias = "command", value_name = "COMMAND")]
        run: Option<String>,
        /// What it does and when to use it
        #[arg(long)]
        description: Option<String>,
        /// The JSON Schema of its arguments, which it gets on standard input and as $INPUT_<NAME>
        #[arg(long, value_name = "JSON")]
        input: Option<String>,
    },
    needs: [needs::LOCAL_MANIFEST],
    examples: [
        "tools add lint --run scripts/lint --description 'Lint the changed files.'",
        r#"tools add test --run 'pytest -k "$INPUT_NAME"' --input '{"properties": {"name": {"type": "string"}}}'"#,
    ],

    /// Remove a tool from beeuni.yaml. Its script stays
    Rm: "tools rm" => remove,
    args: {
        /// As `tools ls` gives it
        name: String,
    },
    needs: [needs::LOCAL_MANIFEST],
    examples: ["tools rm lint"],
}

rows! {
    Tool: |tool| { "Name" => tool.name, "Run" => tool.declaration.run, "Description" => tool.declaration.description }
}

/// What would keep the tool's script from running, if it starts with a path in the repository.
pub fn warning(Tool { name, declaration }: &Tool, folder: &Folder) -> Option<String> {
    let script = declaration.run.split_whitespace().next()?;
    let is_plain = script.chars().all(|letter| letter.is_alphanumeric() || "./-_".contains(letter));
    if !is_plain || !script.contains('/') || script.starts_with('/') {
        return None;
    }
    let fault = match folder.find(script).and_then(|script| script.metadata().ok()) {
        None => "is not in the folder".into(),
        #[cfg(unix)]
        Some(file) if std::os::unix::fs::MetadataExt::mode(&file) & 0o100 == 0 => {
            format!("is not executable. Run `chmod +x {script}`")
        }
        Some(_) => return None,
    };
    Some(format!("The tool `{name}` runs {script}, which {fault}."))
}

fn load(cli: &Cli) -> Result<(Folder, Config)> {
    let folder = cli.machine().and_then(|_| Folder::current())?;
    folder.config().map(|config| (folder, config))
}

fn save(folder: &Folder, config: &Config) -> Result {
    let files = rewrite(folder, config).map_err(|fault| Failure::Failed(fault.to_string()))?;
    files.iter().try_for_each(|(path, text)| folder.write(path, text))
}

async fn list(cli: &Cli, _: Ls) -> Result {
    let (_, Config { tools, .. }) = load(cli)?;
    let view = table(&tools, "No tools. Add one with `beeuni tools add <name> --run <command>`.");
    cli.print(&json!({ "tools": tools }), view)
}

async fn add(cli: &Cli, Add { name, run, description, input }: Add) -> Result {
    let (folder, mut config) = load(cli)?;
    let input = input.map(|input| cli.read_json("schema", input)).transpose()?;
    let declaration = ToolDeclaration { run: run.unwrap_or_else(|| format!("scripts/{name}")), description, input };
    let tool = Tool::new(&name, declaration).map_err(Failure::Usage)?;
    if config.tools.iter().any(|other| other.is_named(&name)) {
        let how = format!("Edit beeuni.yaml, or first run `beeuni tools rm {name}`.");
        return Err(Failure::Failed(format!("There is a tool named `{name}` already. {how}")));
    }
    config.tools.push(tool.clone());
    save(&folder, &config)?;
    let warning = warning(&tool, &folder).map(|warning| format!("warning: {warning}"));
    cli.print(&tool, warning.into_iter().fold(note(format!("Added {name}. {TAKES_EFFECT}")), View::note))
}

async fn remove(cli: &Cli, Rm { name }: Rm) -> Result {
    let (folder, mut config) = load(cli)?;
    let position = config.tools.iter().position(|tool| tool.is_named(&name)).ok_or_else(|| {
        let suggestion = did_you_mean(&name, config.tools.iter().map(|tool| &*tool.name));
        Failure::Failed(format!("There is no tool {}.{suggestion} `beeuni tools ls` lists them.", quoted(&name)))
    })?;
    let tool = config.tools.remove(position);
    save(&folder, &config)?;
    cli.print(&tool, note(format!("Removed {}. {TAKES_EFFECT}", tool.name)))
}
