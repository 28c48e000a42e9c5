/// `path` as it reads from `folder`, without `.` and `..`.
pub fn resolve_path(folder: &str, path: &str) -> String {
    let mut names = Vec::new();
    for name in if path.starts_with('/') { "" } else { folder }.split('/').chain(path.split('/')) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    format!("/{}", names.join("/"))
}
