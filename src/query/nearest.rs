//! The nearest few of many points, kept in order in an agent's answers.

use crate::math::Vec2;
use crate::team::prelude::*;

#[derive(CubeType, Clone, Copy)]
pub struct NearestList {
    /// Each starts with a point in the agent's frame, and has a word in `tags`.
    rows: Words,
    tags: Words,
    len: usize,
    /// 2 or 3.
    width: usize,
    filled: usize,
    /// The squared distance under which a point gets in.
    pub bound: f32,
}

#[cube]
impl NearestList {
    #[inline(always)]
    pub fn new(rows: Words, tags: Words, len: usize, width: usize, range: f32) -> NearestList {
        NearestList {
            rows,
            tags,
            len,
            width,
            filled: 0usize.runtime(),
            bound: select(len == 0, 0.0f32, range * range),
        }
    }

    #[inline(always)]
    fn point(&self, place: usize) -> Vec2 {
        Vec2::new(self.rows.get(place * self.width), self.rows.get(place * self.width + 1))
    }

    #[inline(always)]
    fn put(&self, place: usize, point: Vec2, third: f32, tag: u32) {
        self.rows.set((place + 1) * self.width - 1, third);
        self.rows.set(place * self.width, point.x);
        self.rows.set(place * self.width + 1, point.y);
        self.tags.set_word(place, tag);
    }

    #[inline(always)]
    pub fn offer(&mut self, point: Vec2, third: f32, tag: u32) {
        let square = point.length_squared();
        if square < self.bound {
            let mut place = self.filled.min(self.len - 1);
            while place > 0 {
                let earlier = self.point(place - 1);
                if earlier.length_squared() <= square {
                    break;
                }
                self.put(
                    place,
                    earlier,
                    self.rows.get(place * self.width - 1),
                    self.tags.word(place - 1),
                );
                place -= 1;
            }
            self.put(place, point, third, tag);
            self.filled = (self.filled + 1).min(self.len);
            if self.filled == self.len {
                self.bound = self.point(self.len - 1).length_squared();
            }
        }
    }

    /// Gives the rows that are left zeros, and this `tag`.
    #[inline(always)]
    pub fn finish(&self, tag: u32) {
        for place in self.filled..self.len {
            self.put(place, Vec2::new(0.0, 0.0), 0.0f32, tag);
        }
    }
}
