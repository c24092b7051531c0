//! Output files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::diagnostic::Diagnostic;

/// Text that is ready to take the place of a file. Dropping it leaves that file as it was.
pub struct Staged<'a> {
    path: &'a Path,
    content: Content,
}

enum Content {
    /// A file beside the target, which a rename turns into it.
    Beside(NamedTempFile, PathBuf),
    /// Text for standard output, a pipe or a device, which cannot be replaced.
    Stream(String),
}

impl Staged<'_> {
    /// `-` is standard output.
    pub fn new(path: &Path, text: String) -> Result<Staged<'_>, Diagnostic> {
        let content = stage(path, text).map_err(|error| cannot_write(path, &error))?;
        Ok(Staged { path, content })
    }

    pub fn commit(self) -> Result<(), Diagnostic> {
        let written = match self.content {
            Content::Beside(file, target) => file.persist(target).map(drop).map_err(|error| error.error),
            Content::Stream(text) if is_stdout(self.path) => io::stdout().write_all(text.as_bytes()),
            Content::Stream(text) => fs::write(self.path, text),
        };
        match written {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(cannot_write(self.path, &error)),
            _ => Ok(()),
        }
    }
}

/// No output may take the place of an input, or of another output.
pub fn check_distinct<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<(), Diagnostic> {
    let mut taken: Vec<_> = inputs.into_iter().filter(|path| path.is_file()).map(|path| resolve(path)).collect();
    for output in outputs {
        if taken.contains(&resolve(output)) {
            return Err(Diagnostic::new(format!("{} is named twice, and would be overwritten", output.display())));
        }
        taken.push(resolve(output));
    }
    Ok(())
}

/// The path by which two names of one file compare equal, whether or not it exists.
pub fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or(path.to_owned())
}

fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

fn stage(path: &Path, text: String) -> io::Result<Content> {
    let existing = fs::metadata(path).ok();
    if path.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    if is_stdout(path) || existing.as_ref().is_some_and(|file| !file.is_file()) {
        return Ok(Content::Stream(text));
    }
    // A symbolic link stays one.
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().prefix(".skep-").make_in(folder, |path| File::create_new(path))?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(Content::Beside(file, target))
}

fn cannot_write(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot write {}: {error}", path.display()))
}
