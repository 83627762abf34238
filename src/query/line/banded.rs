//! Solving a symmetric, positive definite system with five cyclic bands.
//!
//! It is factored as LDLᵀ. The last two unknowns close the ring, so each row has a term for them too.

use super::rows::LineRows;
use crate::team::prelude::*;

/// The least part of its diagonal that a pivot keeps, whatever rounding takes from it.
const LEAST_PIVOT: f32 = 1e-7;

/// Terms that have died away would end as subnormal numbers, which are slow on a CPU.
#[cube]
#[inline(always)]
fn flushed(term: f32) -> f32 {
    select(term.abs() < 1e-12, 0.0f32, term)
}

/// Replaces `solution`, the right-hand side, by the unknowns. The bands hold each row's terms for the
/// next unknown and the one after, and are overwritten. One unit does it all.
#[cube]
#[multiversion(targets = "simd")]
pub fn solve(rows: LineRows) {
    let (diagonal, first, second) = (rows.diagonal(), rows.first_band(), rows.second_band());
    let (unknowns, to_penultimate, to_last) = (rows.solution(), rows.spare(), rows.other_spare());
    let (open, last) = (rows.count - 2, rows.count - 1);
    // What elimination has left of this row and the next: the diagonal, the first band, the terms for
    // the last two unknowns, and the right-hand side.
    let mut pivot = diagonal.get(0usize);
    let mut next_pivot = diagonal.get(1usize);
    let mut band = first.get(0usize);
    let mut p = second.get(open);
    let mut next_p: f32 = 0.0;
    let mut q = first.get(last);
    let mut next_q = second.get(last);
    let mut side = unknowns.get(0usize);
    let mut next_side = unknowns.get(1usize);
    // Likewise for the last two rows.
    let mut pp = diagonal.get(open);
    let mut pq = first.get(open);
    let mut qq = diagonal.get(last);
    let mut p_side = unknowns.get(open);
    let mut q_side = unknowns.get(last);
    for row in 0..open {
        let inverse = 1.0f32 / max(pivot, LEAST_PIVOT * diagonal.get(row));
        let mut near = band;
        let mut far = second.get(row);
        if row + 2 == open {
            p += far;
            far = 0.0;
        } else if row + 1 == open {
            p += first.get(row);
            q += far;
            near = 0.0;
            far = 0.0;
        }
        let (near_factor, far_factor) = (near * inverse, far * inverse);
        let (p_factor, q_factor) = (p * inverse, q * inverse);
        first.set(row, near_factor);
        second.set(row, far_factor);
        to_penultimate.set(row, p_factor);
        to_last.set(row, q_factor);
        unknowns.set(row, side * inverse);
        pp = fma(-p_factor, p, pp);
        pq = fma(-p_factor, q, pq);
        qq = fma(-q_factor, q, qq);
        p_side = fma(-p_factor, side, p_side);
        q_side = fma(-q_factor, side, q_side);

        pivot = fma(-near * near, inverse, next_pivot);
        next_pivot = fma(-far_factor, far, diagonal.get(row + 2));
        band = fma(-near_factor, far, first.get(row + 1));
        let (later_p, later_q) = (-far_factor * p, -far_factor * q);
        let later_side = fma(-far_factor, side, unknowns.get(row + 2));
        p = flushed(fma(-near_factor, p, next_p));
        q = flushed(fma(-near_factor, q, next_q));
        side = fma(-near_factor, side, next_side);
        next_p = later_p;
        next_q = later_q;
        next_side = later_side;
    }
    let pp = max(pp, LEAST_PIVOT * diagonal.get(open));
    let y = (q_side - pq / pp * p_side) / max(qq - pq * pq / pp, LEAST_PIVOT * diagonal.get(last));
    let x = (p_side - pq * y) / pp;
    unknowns.set(open, x);
    unknowns.set(last, y);
    let mut next: f32 = 0.0;
    let mut after: f32 = 0.0;
    for step in 0..open {
        let row = open - 1 - step;
        let own = unknowns.get(row) - fma(to_penultimate.get(row), x, to_last.get(row) * y);
        let value = fma(-first.get(row), next, fma(-second.get(row), after, own));
        unknowns.set(row, value);
        after = next;
        next = value;
    }
}

#[test]
fn the_solution_satisfies_every_row() {
    use crate::backend::HostWords;
    use crate::math::{Padding, ScratchRows};

    for count in [8, 9, 61] {
        let words = HostWords::zeroed(LineRows::words(count, false, Padding::Vectors)).unwrap();
        // SAFETY: there is room for the rows, and nothing else uses the words.
        let memory = ScratchRows::new(unsafe { words.view() }, Padding::Vectors.stride(count));
        let rows = LineRows { rows: memory, count, half_width: 1.0, baseline: 0.0 };
        let term = |band: usize, row: usize| {
            [7.0, -2.0, 0.5][band] + 0.4 * ((band + 3 * (row % count)) as f32).sin()
        };
        let wanted = |row: usize| ((row % count) as f32).cos();
        for row in 0..count {
            let beside = |band| {
                term(band, row) * wanted(row + band)
                    + term(band, row + count - band) * wanted(row + count - band)
            };
            rows.solution().set(row, term(0, row) * wanted(row) + beside(1) + beside(2));
            for (band, words) in
                [rows.diagonal(), rows.first_band(), rows.second_band()].into_iter().enumerate()
            {
                words.set(row, term(band, row));
            }
        }
        solve(rows);
        assert!(
            (0..count).all(|row| (rows.solution().get(row) - wanted(row)).abs() < 1e-5),
            "{count}"
        );
    }
}
