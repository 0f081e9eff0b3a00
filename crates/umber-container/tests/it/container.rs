//! Building, signing and reading containers.

use umber_container::{Container, Program, ShaderHash, ShaderKind, Tag, build};

const PROGRAM: Program = Program {
    kind: ShaderKind::Mesh,
    minor: 6,
    bitcode: b"BC\xc0\xde1234",
};

fn sample() -> Vec<u8> {
    let hash = ShaderHash::of(PROGRAM.bitcode).to_part();
    build(&[
        (Tag::SFI0, &[0; 8]),
        (Tag::HASH, &hash),
        (Tag::DXIL, &PROGRAM.to_part()),
    ])
}

#[test]
fn what_is_built_reads_back() {
    let bytes = sample();
    let container = Container::parse(&bytes).unwrap();
    assert!(container.is_signed());
    assert_eq!(container.program(&[Tag::STAT, Tag::DXIL]), Ok(PROGRAM));
    assert_eq!(container.part(Tag::DXIL).unwrap()[..4], [0x66, 0, 13, 0]);
    let hash = ShaderHash::parse(container.part(Tag::HASH).unwrap());
    assert_eq!(hash, Ok(ShaderHash::of(PROGRAM.bitcode)));

    let stripped = container.filtered(|tag| tag != Tag::HASH);
    let stripped = Container::parse(&stripped).unwrap();
    let tags: Vec<_> = stripped.parts().iter().map(|part| part.0).collect();
    assert_eq!(tags, [Tag::SFI0, Tag::DXIL]);
    assert!(stripped.is_signed());
}

#[test]
fn a_shader_hash_is_plain_md5() {
    let hash = ShaderHash::of(b"abc");
    assert_eq!(hash.to_string(), "900150983cd24fb0d6963f7d28e17f72");
}

#[test]
fn a_container_that_is_cut_short_is_refused() {
    let bytes = sample();
    for length in 0..bytes.len() {
        assert!(Container::parse(&bytes[..length]).is_err(), "{length}");
    }
}

#[test]
fn a_changed_byte_is_noticed() {
    for index in 0..sample().len() {
        let mut bytes = sample();
        bytes[index] ^= 0xff;
        if let Ok(container) = Container::parse(&bytes) {
            assert!(!container.is_signed(), "{index}");
        }
    }
}

/// Two root signatures, with the digests that DXC gives them. The padding of the first fits in its
/// last block, and that of the second just doesn't.
#[test]
fn the_digest_is_the_one_that_the_runtime_checks() {
    let empty = [2, 0, 24, 0, 24, 0];
    let three_buffers = [
        2, 3, 24, 0, 96, 0, 2, 0, 60, 2, 0, 72, 2, 0, 84, 0, 0, 0, 1, 0, 0, 2, 0, 0,
    ];
    for (words, digest) in [
        (&empty[..], 0xcb82187939dbc18393dc7e325b086331_u128),
        (&three_buffers, 0x06fc64a8de83bb2c65788e5d8e455f4d),
    ] {
        let part: Vec<u8> = words.iter().copied().flat_map(u32::to_le_bytes).collect();
        assert_eq!(build(&[(Tag::RTS0, &part)])[4..20], digest.to_be_bytes());
    }
}
