//! Checks a plugin's file before the dynamic linker sees it.
//!
//! The linker trusts its input: it maps a truncated library and dies of SIGBUS, it runs the
//! initializers of any library at all, and it reports one for another processor as "not found".

use object::{
    Architecture, BinaryFormat, FileKind, Object, ObjectKind, ObjectSection, ObjectSegment,
};

use crate::{ENTRY, LoadFailure};

const FORMAT: BinaryFormat = cfg_select! {
    windows => BinaryFormat::Pe,
    target_vendor = "apple" => BinaryFormat::MachO,
    _ => BinaryFormat::Elf,
};

/// On any other processor, the dynamic linker is the judge.
const PROCESSOR: Option<Architecture> = cfg_select! {
    target_arch = "x86_64" => Some(Architecture::X86_64),
    target_arch = "x86" => Some(Architecture::I386),
    target_arch = "aarch64" => Some(Architecture::Aarch64),
    target_arch = "arm" => Some(Architecture::Arm),
    target_arch = "riscv64" => Some(Architecture::Riscv64),
    _ => None,
};

/// Passes only a whole library, for this system, that exports the entry point.
pub(crate) fn check(bytes: &[u8]) -> Result<(), LoadFailure> {
    if bytes.is_empty() {
        return Err(LoadFailure::Damaged("the file is empty".into()));
    }
    FileKind::parse(bytes).map_err(|_| LoadFailure::NotALibrary)?;
    let library = object::File::parse(bytes).map_err(damaged)?;

    let (format, processor) = (library.format(), library.architecture());
    let expected = PROCESSOR.unwrap_or(processor);
    if (format, processor) != (FORMAT, expected) {
        return Err(LoadFailure::Foreign {
            found: format!("{processor:?} ({format:?})"),
            expected: format!("{expected:?} ({FORMAT:?})"),
        });
    }
    if library.kind() != ObjectKind::Dynamic {
        return Err(LoadFailure::NotALibrary);
    }
    for segment in library.segments() {
        segment.data().map_err(damaged)?;
    }
    // A file that was given its length before its content ends in zeros.
    if library.sections().all(|section| section.size() == 0) {
        return Err(LoadFailure::Damaged("it has no sections".into()));
    }

    let prefix = if format == BinaryFormat::MachO {
        "_"
    } else {
        ""
    };
    let entry = format!("{prefix}{ENTRY}");
    for export in library.exports().map_err(damaged)? {
        if export.map_err(damaged)?.name() == object::NameOrOrdinal::Name(entry.as_bytes()) {
            return Ok(());
        }
    }
    Err(LoadFailure::MissingSymbol)
}

fn damaged(error: object::Error) -> LoadFailure {
    LoadFailure::Damaged(error.to_string())
}
