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
        let is_shared = |end: &usize| group.iter().all(|file| rest(file).starts_with(&path[..=*end]));
        match path.match_indices('/').map(|(end, _)| end).take_while(is_shared).last() {
            Some(end) => {
                nodes.push(Node::Folder(&path[..end]));
                add(group, shared + end + 1, nodes);
                nodes.push(Node::FolderEnd);
            }
            None => nodes.push(Node::File(path, &group[0])),
        }
    }
}
