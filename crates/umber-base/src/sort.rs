//! One sort for all types. The standard library's takes some 6 kB of code for each place that calls it.

/// A stable sort. What is in order already costs one pass, and no allocation.
pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    let swaps = swaps_to_sort(items.len(), &|a, b| key(&items[a]).cmp(&key(&items[b])));
    for (position, other) in swaps.into_iter().enumerate() {
        items.swap(position, other);
    }
}

/// For each position in turn, the one to swap it with.
#[inline(never)]
fn swaps_to_sort(count: usize, compare: &dyn Fn(usize, usize) -> std::cmp::Ordering) -> Vec<usize> {
    if (1..count).all(|position| compare(position - 1, position).is_le()) {
        return Vec::new();
    }
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|&a, &b| compare(a, b));
    // Where each item is by now, and which item each position has.
    let mut places: Vec<usize> = (0..count).collect();
    let mut items = places.clone();
    for (position, wanted) in order.iter_mut().enumerate() {
        let (from, displaced) = (places[*wanted], items[position]);
        (places[displaced], items[from]) = (from, displaced);
        *wanted = from;
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_standard_sort() {
        for count in 0..60u32 {
            let mut items = Vec::from_iter((0..count).map(|it| (it * it * 7 % 11, it)));
            let mut expected = items.clone();
            expected.sort_by_key(|it| it.0);
            sort_by_key(&mut items, |it| it.0);
            assert_eq!(items, expected);
        }
    }
}
