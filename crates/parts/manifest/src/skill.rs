//! Skills in the Agent Skills format: a folder with a `SKILL.md` that starts with YAML front matter.

use serde::Deserialize;

use crate::{
    Fault, Files, FilesInMemory,
    edit::flow,
    files::{joined, read_text, spelling},
    quoted, yaml,
};

const FOLDERS: [&str; 2] = ["skills", ".beeuni/opencode/skills"];
const MAX_KIB: u64 = 512;
const MAX_SKILLS: usize = 500;
const MAX_DESCRIPTION_CHARS: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skill {
    /// Its folder's name, in lower case.
    pub name: String,
    /// One line.
    pub description: String,
    pub folder: String,
    /// `SKILL.md`, as its folder spells it.
    pub main_file: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BrokenSkill {
    pub name: String,
    pub fault: Fault,
}

/// Other keys belong to other tools, and are left alone.
#[derive(Deserialize)]
struct FrontMatter {
    #[serde(alias = "Description", alias = "DESCRIPTION")]
    description: Option<String>,
}

/// The path and the text of a skill that is yet to be added. The error is for the user.
pub fn draft_skill(files: &dyn Files, name: &str, description: &str, body: &str) -> Result<(String, String), String> {
    let name = name.trim().to_lowercase().replace(' ', "-");
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    if !is_word || !(1..=64).contains(&name.len()) {
        return Err(format!("{} cannot name a skill. Use 1 to 64 letters, digits and hyphens.", quoted(&name)));
    }
    let (skills, broken) = read_skills(files);
    if skills.iter().map(|skill| &skill.name).chain(broken.iter().map(|skill| &skill.name)).any(|taken| *taken == name)
    {
        return Err(format!("There is a skill named `{name}` already. Edit its file, or choose another name."));
    }
    if skills.len() + broken.len() >= MAX_SKILLS {
        return Err(format!("A project has at most {MAX_SKILLS} skills. Remove some."));
    }
    let description = description.split_whitespace().collect::<Vec<_>>().join(" ");
    if !(1..=MAX_DESCRIPTION_CHARS).contains(&description.chars().count()) {
        return Err(format!("A skill's description has 1 to {MAX_DESCRIPTION_CHARS} characters. Say when to use it."));
    }
    let (path, body) = (format!("skills/{name}/SKILL.md"), body.trim().replace("\r\n", "\n"));
    let text = format!("---\nname: {}\ndescription: {}\n---\n\n{body}\n", flow(&name), flow(&description));
    read_text(&FilesInMemory(&[(&path, &text)]), &path, MAX_KIB).map_err(|fault| fault.to_string())?;
    Ok((joined(&spelling(files, "", FOLDERS[0]).unwrap_or(FOLDERS[0].into()), &format!("{name}/SKILL.md")), text))
}

pub(crate) fn read_skills(files: &dyn Files) -> (Vec<Skill>, Vec<BrokenSkill>) {
    let (mut skills, mut broken) = (Vec::<Skill>::new(), Vec::new());
    let parents = FOLDERS.iter().filter_map(|folder| spelling(files, "", folder));
    let folders =
        parents.flat_map(|parent| files.names(&parent).into_iter().map(move |name| (joined(&parent, &name), name)));
    // A folder without the file is something else that happens to lie there.
    let found = folders.filter_map(|(folder, name)| Some((spelling(files, &folder, "SKILL.md")?, folder, name)));

    for (count, (path, folder, name)) in found.take(MAX_SKILLS + 1).enumerate() {
        let name = name.to_lowercase().replace(char::is_control, " ");
        let description = match skills.iter().find(|other| other.name == name) {
            _ if count == MAX_SKILLS => {
                Err(Fault::new(&path, format!("Only the {MAX_SKILLS} skills before this one load. Remove some.")))
            }
            Some(other) => Err(Fault::new(&path, format!("{} has the same name. Rename one folder.", other.folder))),
            None => read_text(files, &path, MAX_KIB).and_then(|text| description(&path, &text)),
        };
        match description {
            Ok(description) => {
                skills.push(Skill { name, description, main_file: path[folder.len() + 1..].into(), folder })
            }
            Err(fault) => broken.push(BrokenSkill { name, fault }),
        }
    }
    skills.sort_by(|left, right| left.name.cmp(&right.name));
    (skills, broken)
}

fn description(path: &str, text: &str) -> Result<String, Fault> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let blank_lines = text.lines().take_while(|line| line.trim().is_empty()).count();
    let fault = |cause| Fault::new(path, cause).at(blank_lines as u64 + 1, 1);

    let mut lines = text.lines().skip(blank_lines);
    if !lines.next().is_some_and(|line| is_fence(line.trim_start())) {
        return Err(fault(
            "It has no front matter. Start it with four lines: `---`, `name: …`, `description: …`, `---`.",
        ));
    }
    let Some(length) = lines.clone().position(is_fence) else {
        return Err(fault("The front matter that starts here never ends. Close it with a line of `---`."));
    };
    // With empty lines in front, errors have the file's own line numbers.
    let front_matter: Vec<_> = std::iter::repeat_n("", blank_lines + 1).chain(lines.take(length)).collect();
    let front_matter: Option<FrontMatter> = yaml::parse(path, &front_matter.join("\n")).or_else(|_| {
        yaml::parse(path, &front_matter.into_iter().map(with_description_quoted).collect::<Vec<_>>().join("\n"))
    })?;

    let description = front_matter.and_then(|keys| keys.description).unwrap_or_default();
    let description = description.split_whitespace().collect::<Vec<_>>().join(" ");
    if description.is_empty() {
        return Err(fault("The front matter has no `description`. Add one that says when to use the skill."));
    }
    Ok(description.chars().filter(|letter| !letter.is_control()).take(MAX_DESCRIPTION_CHARS).collect())
}

/// `description: Use when: asked` is not YAML, but many skills are written so, and it can mean only one thing.
fn with_description_quoted(line: &str) -> String {
    let bare = line.split_once(':').filter(|(key, text)| {
        key.eq_ignore_ascii_case("description") && text.contains(':') && !text.trim_start().starts_with(['"', '\''])
    });
    bare.map_or(line.into(), |(key, text)| format!("{key}: '{}'", text.replace('\'', "''")))
}
