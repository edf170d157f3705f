//! The changed files as a tree, flattened for a template.

use beeuni_api::diff::FileDiff;

pub enum Node<'a> {
    /// Folders that hold only each other are one.
    Folder(&'a str),
    File(&'a str, &'a FileDiff),
    FolderEnd,
}

pub fn nodes(files: &[FileDiff]) -> Vec<Node<'_>> {
    let mut nodes = Vec::new();
    add(files, 0, &mut nodes);
    nodes
}

/// The files' paths share their first `shared` bytes.
fn add<'a>(files: &'a [FileDiff], shared: usize, nodes: &mut Vec<Node<'a>>) {
    let rest = |file: &'a FileDiff| &file.path[shared..];
    let folder = |file: &FileDiff| file.path[shared..].split_once('/').map(|(folder, _)| folder.to_owned());
    for group in files.chunk_by(|file, next| folder(file).is_some() && folder(file) == folder(next)) {
        let path = rest(&group[0]);
        let alike = |file| path.bytes().zip(rest(file).bytes()).take_while(|(one, other)| one == other).count();
        let common = &path.as_bytes()[..group.iter().map(alike).min().unwrap_or(0)];
        match common.iter().rposition(|byte| *byte == b'/') {
            Some(end) => {
                nodes.push(Node::Folder(&path[..end]));
                add(group, shared + end + 1, nodes);
                nodes.push(Node::FolderEnd);
            }
            None => nodes.push(Node::File(path, &group[0])),
        }
    }
}
