//! Matrices as values: products of each shape, element access, and casts. `layouts` has them in buffers.

use umber_testkit::{Value, values};

use super::{check, printing, run_hidden_and_folded};

const SHOW: &str = "#define SHOW(m, rows) { for (int r = 0; r < rows; r++) put((m)[r]); }\n";

/// A matrix in which no two elements are alike, by rows.
fn sample(rows: usize, columns: usize, seed: i32) -> Vec<Vec<i32>> {
    let element = |at: usize| (at as i32 * 7 + seed) % 23 - 9;
    (0..rows)
        .map(|row| {
            (0..columns)
                .map(|column| element(row * columns + column))
                .collect()
        })
        .collect()
}

fn spell(ty: &str, matrix: &[Vec<i32>]) -> String {
    let elements: Vec<String> = matrix
        .concat()
        .iter()
        .map(|element| format!("N({element})"))
        .collect();
    format!(
        "{ty}{}x{}({})",
        matrix.len(),
        matrix[0].len(),
        elements.join(", ")
    )
}

fn product(a: &[Vec<i32>], b: &[Vec<i32>]) -> Vec<i32> {
    let element =
        |row: &[i32], column: usize| row.iter().zip(b).map(|(x, b_row)| x * b_row[column]).sum();
    a.iter()
        .flat_map(|row| (0..b[0].len()).map(move |column| element(row, column)))
        .collect()
}

fn determinant(matrix: &[Vec<i32>]) -> i32 {
    let Some((first, rest)) = matrix.split_first() else {
        return 1;
    };
    let minor = |column: usize| {
        rest.iter()
            .map(|row| [&row[..column], &row[column + 1..]].concat())
            .collect::<Vec<_>>()
    };
    (0..first.len())
        .map(|column| [1, -1][column % 2] * first[column] * determinant(&minor(column)))
        .sum()
}

#[test]
fn products_of_each_shape() {
    for ty in ["float", "int"] {
        let (mut body, mut expected) = (String::new(), Vec::new());
        for (rows, inner, columns) in [
            (2, 3, 4),
            (4, 4, 4),
            (3, 2, 2),
            (1, 3, 2),
            (3, 2, 1),
            (2, 1, 3),
            (1, 4, 1),
        ] {
            let (a, b) = (sample(rows, inner, 1), sample(inner, columns, 5));
            body += &format!(
                "SHOW((int{rows}x{columns})mul({}, {}), {rows})\n",
                spell(ty, &a),
                spell(ty, &b)
            );
            expected.extend(product(&a, &b));
        }
        check(&format!("{SHOW}void test() {{ {body} }}"), expected);
    }
}

#[test]
fn products_with_vectors_and_scalars() {
    for ty in ["float", "int", "double"] {
        let source = "void test() {
            T2x3 m = T2x3(N(1), 2, 3, 4, 5, 6); T3 v = N(int3(1, 10, 100));
            put(int2(mul(m, v))); put(int3(mul(v.xy, m))); put(int(mul(v, v)));
            put(int3(mul(v.y, m)[1])); put(int3(mul(m, v.y)[0])); put(int3(mul(v, v.y)));
        }";
        let expected = values![
            [321, 654],
            [41, 52, 63],
            10_101,
            [40, 50, 60],
            [10, 20, 30],
            [10, 100, 1000]
        ];
        check(&source.replace('T', ty), expected);
    }
}

#[test]
fn determinants() {
    let matrices = [1, 2, 3, 4].map(|size| sample(size, size, 3));
    let body: String = matrices
        .iter()
        .map(|m| format!("put(determinant({}));", spell("float", m)))
        .collect();
    let expected = matrices.map(|m| Value::F32(determinant(&m) as f32));
    run_hidden_and_folded(printing(&format!("void test() {{ {body} }}"), expected).within(1e-5));
}

#[test]
fn operators_and_intrinsics_work_by_element() {
    check(
        &format!(
            "{SHOW}void test() {{
                float2x2 a = float2x2(N(1), -2, 3, 4), b = {{ 5, 6, -7, 8 }}; int2x2 whole = a;
                SHOW(a * b, 2) SHOW(1 - a / 2, 2) SHOW(max(abs(a), b), 2) SHOW(a < b, 2)
                SHOW(-whole % 3, 2) SHOW(whole << 1 | 1, 2) a++; a *= a; SHOW(a, 2)
            }}"
        ),
        values![
            [
                [5.0, -12.0, -21.0, 32.0],
                [0.5, 2.0, -0.5, -1.0],
                [5.0, 6.0, 3.0, 8.0]
            ],
            [true, true, false, true],
            [[-1, 2, 0, -1], [3, -3, 7, 9]],
            [4.0, 1.0, 16.0, 25.0],
        ],
    );
}

#[test]
fn elements_rows_and_swizzles() {
    for (ty, order) in [
        ("float", "row_major"),
        ("float", "column_major"),
        ("int", ""),
    ] {
        let source = "void test() {
            ORDER T3x2 m = { N(1), 2, 3, 4, 5, 6 }; int i = N(1);
            put(int4(m._m21, m._12, m[i + 1][i - 1], m[1].y)); put(int3(m._m00_m11_m20)); put(int2(m[i]));
            m._21_32 = T2(30, 60); m[0].yx = m[0]; m[i][i] += 40; m[i + 1].x = 50;
            SHOW((int2x3)transpose(m), 2)
            m[i] = m._m21_m00; put(int2(m[1]));
        }";
        let expected = values![
            [6, 2, 5, 4],
            [1, 4, 5],
            [3, 4],
            [2, 30, 50, 1, 44, 60],
            [60, 2]
        ];
        check(
            &format!(
                "{SHOW}{}",
                source
                    .replace("ORDER", order)
                    .replace("T3", &format!("{ty}3"))
                    .replace("T2", &format!("{ty}2"))
            ),
            expected,
        );
    }
}

#[test]
fn constructors_and_casts_go_by_rows() {
    check(
        &format!(
            "{SHOW}void test() {{
                int3 row = N(int3(1, 2, 3)); int3x3 m = int3x3(row, row + 3, int2(7, 8), 9);
                SHOW((int2x2)m, 2) put((int4)(int2x2)m); SHOW((int2x2)int4(row, 4), 2)
                SHOW((int2x2)row.y, 2) put((int)m); put((int3)(int1x3)m); put((int3)(int3x1)m);
                SHOW((bool2x2)(m - 2), 2) int flat[9] = {{ m }}; put(flat[5]);
            }}"
        ),
        values![
            [1, 2, 4, 5],
            [1, 2, 4, 5],
            [1, 2, 3, 4],
            [2; 4],
            1,
            [1, 2, 3],
            [1, 4, 7],
            [1, 0, 1, 1],
            6
        ],
    );
}

#[test]
fn a_product_of_two_transposes() {
    let (a, b) = (sample(3, 2, 1), sample(4, 3, 5));
    let source = format!(
        "void test() {{ float2x4 m = mul(transpose({}), transpose({})); put(m[N(0)]); put(m[N(1)]); }}",
        spell("float", &a),
        spell("float", &b)
    );
    let turned = product(&b, &a);
    let expected: Vec<f32> = (0..8)
        .map(|at| turned[at % 4 * 2 + at / 4] as f32)
        .collect();
    run_hidden_and_folded(printing(&source, expected));
}
