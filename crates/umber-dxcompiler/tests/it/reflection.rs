//! The reflection interfaces. What they tell is tested with `umber::container::reflect`; here it
//! must arrive in the right places of Direct3D's structs.

use std::ffi::c_char;

use crate::client::*;

const LIBRARY_REFLECTION: Id = id(0x8e349d19_54db_4a56_9dc9_119d87bdb804);

const RESOURCES: &str = "
struct Light { float3 direction; row_major float2x3 turn; };
cbuffer Scene : register(b3, space1) { uint unread; Light lights[2]; };
RWTexture2D<float2> image : register(u5);";

/// A description as words, and the strings that it points to.
struct Description([u32; 48]);

impl Description {
    /// Checks that the method writes no more than `words`.
    fn of(words: usize, fill: impl FnOnce(*mut u64) -> u32) -> Self {
        let mut room = [u64::MAX; 24];
        assert_eq!(fill(room.as_mut_ptr()), OK);
        let all: [u32; 48] = std::array::from_fn(|at| (room[at / 2] >> (at % 2 * 32)) as u32);
        assert!(all[words..].iter().all(|&word| word == u32::MAX));
        Self(all)
    }

    fn name(&self, at: usize) -> String {
        string((self.0[at] as usize | (self.0[at + 1] as usize) << 32) as *const c_char)
    }
}

#[test]
fn describes_a_shader() {
    let main = "float4 main(float2 uv : TEXCOORD3) : SV_Target {
        image[uint2(uv)] = 1; return lights[1].direction.y; }";
    let result = compiler().compile(&format!("{RESOURCES}{main}"), "-T ps_6_2");
    for kind in [OBJECT, REFLECTION] {
        let bytes = result.made(kind);
        let as_library = utils().reflect(&bytes, LIBRARY_REFLECTION);
        assert_eq!(as_library.err(), Some(NO_INTERFACE));
        let shader = utils().reflect(&bytes, SHADER_REFLECTION).unwrap();
        drop(bytes);

        let all = Description::of(40, |out| call!(shader.0, 3(out) -> u32));
        assert_eq!((all.0[0], &all.0[5..9]), (0x62, &[1, 2, 1, 1][..]));
        let input = Description::of(10, |out| call!(shader.0, 7(0u32, out) -> u32));
        assert_eq!(
            (&*input.name(0), &input.0[2..6]),
            ("TEXCOORD", &[3, 0, 0, 3][..])
        );
        let image = Description::of(12, |out| call!(shader.0, 11(c"image".as_ptr(), out) -> u32));
        assert_eq!(image.0[2..11], [4, 5, 1, 4, 5, 4, u32::MAX, 0, 0]);

        let scene = call!(shader.0, 5(c"Scene".as_ptr()) -> Pointer);
        let buffer = Description::of(6, |out| call!(scene, 0(out) -> u32));
        assert_eq!(
            (&*buffer.name(0), &buffer.0[2..6]),
            ("Scene", &[0, 2, 112, 0][..])
        );
        let lights = call!(scene, 1(1u32) -> Pointer);
        assert_eq!(call!(shader.0, 10(c"lights".as_ptr()) -> Pointer), lights);
        assert_eq!(call!(lights, 2() -> Pointer), scene);
        let variable = Description::of(12, |out| call!(lights, 0(out) -> u32));
        assert_eq!(variable.0[2..5], [16, 92, 2]);
        let turn = call!(call!(lights, 1() -> Pointer), 2(c"turn".as_ptr()) -> Pointer);
        let ty = Description::of(10, |out| call!(turn, 0(out) -> u32));
        assert_eq!(
            (&*ty.name(8), &ty.0[..7]),
            ("float2x3", &[2, 3, 2, 3, 0, 0, 16][..])
        );

        // What doesn't exist fails only at the end of a chain.
        let absent = call!(call!(shader.0, 4(7u32) -> Pointer), 1(0u32) -> Pointer);
        let absent = call!(absent, 1() -> Pointer);
        assert_eq!(call!(absent, 0(&mut [0u64; 5]) -> u32), FAIL);
    }
}

#[test]
fn describes_a_library() {
    let functions = r#"
        [shader("raygeneration")] void second() { image[uint2(0, 0)] = lights[0].direction.xy; }
        [shader("raygeneration")] void first() { image[uint2(0, 0)] = 0; }"#;
    let result = compiler().compile(&format!("{RESOURCES}{functions}"), "-T lib_6_3");
    for kind in [OBJECT, REFLECTION] {
        let library = utils().reflect(&result.made(kind), LIBRARY_REFLECTION);
        let library = library.unwrap();
        assert_eq!(
            Description::of(4, |out| call!(library.0, 3(out) -> u32)).0[3],
            2
        );
        for (index, name, counts, first_binding) in [
            (0u32, "\u{1}?first@@YAXXZ", [0, 1], "image"),
            (1, "\u{1}?second@@YAXXZ", [1, 2], "Scene"),
        ] {
            let function = call!(library.0, 4(index) -> Pointer);
            let words = if cfg!(windows) { 38 } else { 36 };
            let all = Description::of(words, |out| call!(function, 0(out) -> u32));
            assert_eq!(
                (all.0[0], &all.0[5..7], &*all.name(32)),
                (0x7_0063, &counts[..], name)
            );
            let binding = Description::of(12, |out| call!(function, 3(0u32, out) -> u32));
            assert_eq!(binding.name(0), first_binding);
        }
    }
}
