use beeuni_api::skills::{AddSkill, ListSkills, ListSystemSkills, ReadSkill, ReadSystemSkill, SkillList, SkillSummary};

use super::{changes::unless_proposed, prelude::*};

commands! {
    /// List the project's skills, and then the platform's guides
    Ls: "skills ls" => list,
    args: {},
    examples: ["skills ls"],

    /// Print a skill, or one of its reference files
    Show: "skills show" => show,
    args: {
        /// As `skills ls` gives it
        name: String,
        #[command(flatten)]
        part: Part,
    },
    examples: ["skills show release --file references/checklist.md"],

    /// Add a skill, as skills/<name>/SKILL.md
    Add: "skills add" => add,
    args: {
        /// Up to 64 letters, digits and hyphens
        name: String,
        /// What it is for, and when to use it
        #[arg(long)]
        description: String,
        /// In Markdown [default: standard input]
        #[arg(long, allow_hyphen_values = true)]
        instructions: Option<String>,
    },
    examples: ["skills add release --description 'Cut a release.' < release.md"],

    /// List the platform's guides, or print one
    System: "system-skills" => system,
    args: {
        /// The guide to print
        name: Option<String>,
        #[command(flatten)]
        part: Part,
    },
    examples: ["system-skills"],
}

#[derive(clap::Args)]
#[group(requires = "name")]
struct Part {
    /// A reference file, by its path in the skill's folder [default: SKILL.md]
    #[arg(long)]
    file: Option<String>,
    /// Lines to skip, for the next page of a long file
    #[arg(long)]
    offset: Option<u64>,
    /// Characters to skip in the first line
    #[arg(long)]
    column: Option<u64>,
}

rows! {
    SkillSummary: |skill| { "Name" => skill.name, "Source" => skill.source, "Description" => skill.description }
}

fn listed(SkillList { skills, broken }: SkillList) -> View {
    broken.iter().fold(table(&skills, "No skills."), |view, skill| {
        view.note(format!("warning: {} does not load: {}", skill.name, skill.problem))
    })
}

async fn list(cli: &Cli, _: Ls) -> Result {
    cli.show(ListSkills { project_id: cli.project().await? }, listed).await
}

async fn show(cli: &Cli, Show { name, part: Part { file, offset, column } }: Show) -> Result {
    cli.show(ReadSkill { project_id: cli.project().await?, name, file, offset, column }, text).await
}

async fn add(cli: &Cli, Add { name, description, instructions }: Add) -> Result {
    let instructions = instructions.filter(|text| text != "-").map_or_else(|| cli.read_input("instructions"), Ok)?;
    let done = format!("Added the skill {name}.");
    let input = AddSkill { project_id: cli.project().await?, name, description, instructions };
    cli.show(input, |reply| unless_proposed(reply.change_request.as_ref(), note(done))).await
}

async fn system(cli: &Cli, System { name, part: Part { file, offset, column } }: System) -> Result {
    match name {
        Some(name) => cli.show(ReadSystemSkill { name, file, offset, column }, text).await,
        None => cli.show(ListSystemSkills {}, listed).await,
    }
}
