//! `IDxcResult`: the status and the outputs of a compilation.

use crate::blob::{Blob, SharedBlob};
use crate::com::{Class, Guid, Interface, Out, Owned, Reply, This, answer, guard, methods};
use crate::status::Status;

const OPERATION_RESULT: Guid = Guid::new(0xcedb484a_d4e9_445a_b991_ca21ca157dc2);
const RESULT: Guid = Guid::new(0x58346cda_dde7_4497_9461_6f87af5e0659);

/// `DXC_OUT_KIND`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Kind(u32);

impl Kind {
    const NONE: Self = Self(0);
    pub const OBJECT: Self = Self(1);
    pub const ERRORS: Self = Self(2);
    pub const PDB: Self = Self(3);
    pub const SHADER_HASH: Self = Self(4);
    pub const DISASSEMBLY: Self = Self(5);
    pub const HLSL: Self = Self(6);
    pub const TEXT: Self = Self(7);
    pub const REFLECTION: Self = Self(8);
    pub const ROOT_SIGNATURE: Self = Self(9);

    fn is_text(self) -> bool {
        matches!(
            self,
            Self::ERRORS | Self::DISASSEMBLY | Self::HLSL | Self::TEXT
        )
    }
}

pub struct Output {
    kind: Kind,
    pub blob: SharedBlob,
    pub name: Option<String>,
}

/// It always has its primary output and the errors, though either may be empty.
pub struct Outputs {
    status: Status,
    primary: Kind,
    /// In the order of their kinds.
    list: Vec<Output>,
}

impl Outputs {
    pub fn new(status: Status, primary: Kind, messages: &str) -> Self {
        let mut outputs = Self {
            status,
            primary,
            list: Vec::new(),
        };
        outputs.set(primary, &[], None);
        outputs.set(Kind::ERRORS, messages.as_bytes(), None);
        outputs
    }

    pub fn set(&mut self, kind: Kind, bytes: &[u8], name: Option<String>) {
        let blob = match kind.is_text() {
            true => Blob::utf8(&String::from_utf8_lossy(bytes)),
            false => Blob::copy(bytes, None),
        };
        let output = Output { kind, blob, name };
        match self.list.binary_search_by_key(&kind, |it| it.kind) {
            Ok(index) => self.list[index] = output,
            Err(index) => self.list.insert(index, output),
        }
    }

    pub fn get(&self, kind: Kind) -> Option<&Output> {
        self.list.iter().find(|output| output.kind == kind)
    }

    fn blob(&self, kind: Kind) -> Result<Owned, Status> {
        Ok(self.get(kind).ok_or(Status::FAIL)?.blob.clone().into())
    }
}

impl Class for Outputs {
    const INTERFACES: &[Interface] = &[Interface {
        ids: &[OPERATION_RESULT, RESULT],
        methods: methods![Self =>
            status,
            result,
            errors,
            has_output,
            output,
            output_count,
            kind_by_index,
            primary_kind,
        ],
    }];
}

extern "system" fn status(this: This<'_, Outputs>, out: Out<'_, Status>) -> Status {
    out.give(this.status).into()
}

extern "system" fn result(this: This<'_, Outputs>, out: Reply<'_>) -> Status {
    answer(out, || this.blob(this.primary))
}

extern "system" fn errors(this: This<'_, Outputs>, out: Reply<'_>) -> Status {
    answer(out, || this.blob(Kind::ERRORS))
}

/// A whole word, which reads right as a `BOOL` of either width.
extern "system" fn has_output(this: This<'_, Outputs>, kind: Kind) -> u32 {
    this.get(kind).is_some().into()
}

extern "system" fn output(
    this: This<'_, Outputs>,
    kind: Kind,
    interface: Option<&Guid>,
    out: Reply<'_>,
    name: Reply<'_>,
) -> Status {
    guard(|| {
        out.give(None)?;
        name.set(None);
        let output = this.get(kind).ok_or(Status::INVALID_ARGUMENT)?;
        out.give(Some(output.blob.query(interface)?))?;
        name.set(output.name.as_deref().map(|name| Blob::wide(name).into()));
        Ok(())
    })
}

extern "system" fn output_count(this: This<'_, Outputs>) -> u32 {
    this.list.len() as u32
}

extern "system" fn kind_by_index(this: This<'_, Outputs>, index: u32) -> Kind {
    let output = this.list.get(index as usize);
    output.map_or(Kind::NONE, |output| output.kind)
}

extern "system" fn primary_kind(this: This<'_, Outputs>) -> Kind {
    this.primary
}
