//! One module that has each kind of type, constant and instruction, held against LLVM's own tools.

use std::fs;
use umber_bitcode::{
    AtomicOp, Attribute, BinaryOp, CastOp, FastMath, Global, Linkage, MdId, Module, Predicate,
    Slot, TypeId, Value,
};
use umber_testkit::{output_of, tool};

fn table(m: &mut Module, name: &str, initializer: Value) -> Value {
    let global = Global {
        linkage: Linkage::INTERNAL,
        constant: true,
        unnamed_address: true,
        initializer: Some(initializer),
        alignment: 4,
        ..Global::external(m.type_of(initializer))
    };
    m.add_global(name, global).into()
}

/// Adds `main`, which returns 1 + 2 + 3 + 4 - 40 + 100 by way of each kind of control flow.
fn add_main(m: &mut Module) {
    let ty = m.function_type(TypeId::I32, &[]);
    let main = m.declare_function("main", ty, &[Attribute::NO_UNWIND]);
    let numbers = m.const_array(TypeId::I32, [1, 2, 3, 4, -40i64 as u64]);
    let numbers = table(m, "numbers", numbers);
    let [zero, one, five, hundred] = [0, 1, 5, 100].map(|value| m.const_u32(value));

    let entry = m.begin_body(main);
    let [header, early, late, wrong] = [(); 4].map(|()| m.new_block());
    m.branch(header);
    m.begin_block(header);
    let (index, sum) = (m.phi(TypeId::I32), m.phi(TypeId::I32));
    let pointer = m.element_pointer(numbers, &[zero, index]);
    let number = m.load(pointer, 4);
    let next_sum = m.binary(BinaryOp::Add, sum, number, FastMath::On);
    let next_index = m.binary(BinaryOp::Add, index, one, FastMath::Off);
    for (phi, next) in [(sum, next_sum), (index, next_index)] {
        m.add_incoming(phi, zero, entry);
        m.add_incoming(phi, next, header);
    }
    let goes_on = m.compare(Predicate::Ult, next_index, five, FastMath::On);
    let back_edge = m.branch_if(goes_on, header, early);
    let hint = m.md_tuple(&[&"llvm.loop.unroll.disable"]);
    let node = m.md_self_referencing(&[hint]);
    m.attach(back_edge, "llvm.loop", node);

    m.begin_block(early);
    let variable = m.alloca(TypeId::I32, 4);
    m.store(variable, next_sum, 4);
    m.atomic(AtomicOp::Add, variable, hundred);
    m.compare_exchange(variable, zero, one);
    m.switch(next_index, wrong, &[(one, wrong), (five, late)]);
    m.begin_block(wrong);
    m.unreachable();
    m.begin_block(late);
    let result = m.load(variable, 0);
    m.ret(Some(result));
    m.end_body();
}

fn add_floats(m: &mut Module) {
    let vector = m.vector_type(TypeId::F32, 2);
    let pair = m.named_struct("class.Pair<float, \"2\">", &[TypeId::F32, vector]);
    let pointer = m.pointer_type(pair, 0);
    let ty = m.function_type(TypeId::F16, &[TypeId::F32, pointer]);
    let function = m.declare_function("\u{1}?floats@@YA", ty, &[Attribute::NO_INLINE]);
    let text = m.text_attribute("fp32-denorm-mode", "ftz");
    m.add_attribute(function, Slot::FUNCTION, text);
    m.add_attribute(function, Slot::parameter(1), Attribute::NO_ALIAS);
    let ty = m.function_type(TypeId::F32, &[TypeId::F32]);
    let root = m.declare_function(
        "llvm.sqrt.f32",
        ty,
        &[Attribute::NO_UNWIND, Attribute::READ_NONE],
    );

    m.begin_body(function);
    let (x, tenth, one) = (m.argument(0), m.const_f32(0.1), m.const_u32(1));
    let whole = m.load(m.argument(1), 8);
    let lanes = m.extract_value(whole, 1);
    let lanes = m.insert_element(lanes, x, one);
    let lane = m.extract_element(lanes, one);
    let quotient = m.binary(BinaryOp::SDiv, lane, tenth, FastMath::On);
    let is_less = m.compare(Predicate::FOlt, quotient, x, FastMath::On);
    let least = m.select(is_less, quotient, x);
    let result = m.call(root, &[least]);
    let precise = m.md_u32s(&[1]);
    m.attach(result, "dx.precise", precise);
    let whole = m.insert_value(whole, result, 0);
    m.store(m.argument(1), whole, 8);
    let half = m.cast(CastOp::FpTrunc, result, TypeId::F16);
    m.ret(Some(half));
    m.end_body();
}

fn add_constants(m: &mut Module) {
    let halves = m.const_array(TypeId::F16, [0x3c00, 0]);
    let floats = m.const_array(
        TypeId::F32,
        [0x8000_0000, 0x7f80_0000, 0x7fc0_0001, 0x3fc0_0000],
    );
    let doubles = m.const_array(TypeId::F64, [0.3f64.to_bits(), 1e300f64.to_bits(), 1]);
    let zeros = m.const_array(TypeId::I16, [0, 0]);
    let parts = [
        halves,
        floats,
        doubles,
        zeros,
        m.undef(TypeId::I64),
        m.const_bool(true),
    ];
    let ty = m.struct_type(&parts.map(|part| m.type_of(part)));
    let mixed = m.const_aggregate(ty, &parts);
    let mixed = table(m, "mixed", mixed);
    let indices = [0, 1, 2].map(|index| m.const_u32(index));
    let element = m.const_element_pointer(mixed, &indices);
    let words = m.pointer_type(TypeId::I32, 0);
    let cast = m.const_cast(CastOp::Bitcast, element, words);
    let contents = m.undef(TypeId::I32);
    let shared = Global {
        address_space: 3,
        initializer: Some(contents),
        ..Global::external(TypeId::I32)
    };
    let shared = m.add_global("shared", shared);
    let inner = m.md_tuple(&[&(1u64 << 63), &-1i8, &i32::MIN, &true, &"tëxt\n"]);
    let node = m.md_tuple(&[&cast, &shared, &MdId::NULL, &inner]);
    m.set_named_metadata("test.constants", &[node, inner]);
}

fn sample() -> Module {
    let mut module = Module::new("", "");
    add_main(&mut module);
    add_floats(&mut module);
    add_constants(&mut module);
    module
}

/// What LLVM prints after it has read and verified a file of bitcode or of text.
fn through_llvm(contents: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, contents).unwrap();
    let input = fs::File::open(&file).unwrap();
    output_of(tool("opt").args(["-S", "-passes=verify"]).stdin(input)).unwrap()
}

#[test]
fn llvm_reads_the_bitcode_and_the_text_as_the_same_module() {
    let module = sample();
    let text = through_llvm(&module.write());
    assert_eq!(text, through_llvm(module.to_string().as_bytes()));
    for expected in [
        "fdiv fast float",
        "i64 -9223372036854775808, i8 -1, i32 -2147483648, i1 true",
        "[4 x float] [float -0.000000e+00, float 0x7FF0000000000000, float 0x7FF8000020000000",
        "\"fp32-denorm-mode\"=\"ftz\"",
        "!dx.precise",
    ] {
        assert!(text.contains(expected), "no {expected} in\n{text}");
    }
}

#[test]
fn llvm_computes_what_was_built() {
    let mut module = Module::new("", "");
    add_main(&mut module);
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, module.write()).unwrap();
    let status = tool("lli").arg(file.path()).status().unwrap();
    assert_eq!(status.code(), Some(70));
}

#[test]
fn empty_blocks_are_skipped_unless_a_phi_tells_them_apart() {
    let mut m = Module::new("", "");
    let ty = m.function_type(TypeId::I32, &[TypeId::I32]);
    let function = m.declare_function("f", ty, &[]);
    m.begin_body(function);
    let [first, second, third, end] = [(); 4].map(|()| m.new_block());
    let [one, two] = [1, 2].map(|value| m.const_u32(value));
    m.switch(m.argument(0), first, &[(one, second), (two, second)]);
    for (block, target) in [(first, end), (second, third), (third, end)] {
        m.begin_block(block);
        m.branch(target);
    }
    m.begin_block(end);
    let phi = m.phi(TypeId::I32);
    m.add_incoming(phi, one, first);
    m.add_incoming(phi, two, third);
    m.ret(Some(phi));
    m.end_body();
    m.skip_empty_blocks(function);
    let text = through_llvm(&m.write());
    assert!(
        text.contains("phi i32 [ 1, %2 ], [ 2, %1 ], [ 2, %1 ]"),
        "{text}"
    );
}

#[test]
fn reading_gives_back_what_was_written() {
    let module = sample();
    let bitcode = module.write();
    assert_eq!(
        Module::read(&bitcode).unwrap().to_string(),
        module.to_string()
    );

    let outline = Module::read_without_bodies(&bitcode).unwrap();
    assert!(
        outline
            .functions()
            .all(|id| outline.function(id).body.is_none())
    );
    let inner = outline.md_operands(outline.named_metadata("test.constants")[1]);
    assert_eq!(outline.md_as_bits(inner[1]), Some(0xff));
    assert_eq!(outline.md_as_str(inner[4]), Some("tëxt\n"));
}

#[test]
fn what_nothing_refers_to_is_not_written() {
    let mut module = sample();
    let before = module.write();
    let ty = module.named_struct("unused", &[TypeId::F64]);
    let global = module.add_global("unused", Global::external(ty));
    let ty = module.function_type(ty, &[]);
    let function = module.declare_function("unused.too", ty, &[Attribute::NO_RETURN]);
    module.md_tuple(&[&global, &function, &12345u32]);
    assert_eq!(module.write(), before);
}

#[test]
fn taken_names_get_numbers() {
    let mut module = Module::new("", "");
    let types =
        [TypeId::I32, TypeId::F32, TypeId::I32].map(|field| module.named_struct("S", &[field]));
    assert_eq!(
        types.map(|ty| module.struct_name(ty).unwrap()),
        ["S", "S.0", "S"]
    );
    let globals = types.map(|ty| module.add_global("g", Global::external(ty)));
    assert_eq!(
        globals.map(|id| module.global_name(id)),
        ["g", "g.1", "g.2"]
    );
}

#[test]
fn damaged_bitcode_gives_an_error_or_a_module_that_can_be_printed_and_written() {
    let bitcode = sample().write();
    for length in 0..bitcode.len() {
        assert!(Module::read(&bitcode[..length]).is_err());
    }
    let mut refused = 0;
    for bit in (0..bitcode.len() * 8).step_by(3) {
        let mut damaged = bitcode.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        match Module::read(&damaged) {
            Ok(module) => assert!(!module.to_string().is_empty() && !module.write().is_empty()),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 100);
}

#[test]
fn a_type_whose_text_would_never_end_is_refused() {
    let mut module = Module::new("", "");
    let ty = (0..64).fold(TypeId::I32, |half, _| module.struct_type(&[half, half]));
    let value = module.undef(ty);
    let node = module.md_tuple(&[&value]);
    module.set_named_metadata("test", &[node]);
    let error = Module::read(&module.write()).err().unwrap();
    assert_eq!(
        error.to_string(),
        "invalid bitcode: a type or a constant is too large"
    );
}
