//! An oriented box against discs, such as cones.

use super::answers::{AnswerRow, Output};
use super::collide::{Contact, point_contact};
use super::edge_search::rank;
use super::pose::{Pose, all_finite, read_point};
use crate::backend::{Binding, DeviceArray, Given, arguments};
use crate::math::{FAR, Vec2, finite_or_zero};
use crate::team::prelude::*;

/// More than any gap, with a square that is finite.
const FURTHEST: f32 = 4.0 * FAR;

/// Round obstacles, as many on each track. One with a negative radius, or a number that is not
/// finite, is left out.
#[derive(Clone, Debug)]
pub struct Discs {
    /// `[tracks, …, 2 or 3]`: each row starts with x and y, so poses will do.
    pub centers: DeviceArray,
    /// The radius of them all. Without it, each row's third number is its radius.
    pub radius: Option<f32>,
}

arguments! {
    /// The discs from some track's on.
    pub struct DiscRows {
        pub rows: Words,
        /// On each track.
        pub count: usize,
        pub width: usize,
        /// Negative if each row has its own.
        pub radius: f32,
    }
}

pub fn no_discs<'a>() -> Given<'a, DiscRows> {
    Given::<DiscRows> { rows: Binding::NONE, count: 0, width: 0, radius: 0.0 }
}

#[cube]
impl DiscRows {
    #[inline(always)]
    pub fn of_track(self, track: usize) -> DiscRows {
        let rows = self.rows.skip(track * self.count * self.width);
        DiscRows { rows, count: self.count, width: self.width, radius: self.radius }
    }

    #[inline(always)]
    fn radius_of(self, row: Words) -> f32 {
        select(self.radius < 0.0, finite_or_zero(row.word(self.width - 1), FAR), self.radius)
    }

    #[inline(always)]
    pub fn center(self, index: usize) -> Vec2 {
        read_point(self.rows.skip(index * self.width))
    }

    /// Negative if the disc is left out.
    #[inline(always)]
    pub fn radius_at(self, index: usize) -> f32 {
        let row = self.rows.skip(index * self.width);
        select(all_finite(row, self.width), self.radius_of(row), -1.0f32)
    }

    /// The gap to the disc in `row`, from the box with the corner `half`.
    #[inline(always)]
    fn contact(self, row: Words, pose: Pose, half: Vec2) -> Contact {
        let center = point_contact(half, pose.local(read_point(row)));
        Contact { clearance: center.clearance - self.radius_of(row), normal: center.normal }
    }

    /// The first of the discs that are nearest to that box, or `u32::MAX` if there is none.
    #[inline(always)]
    fn nearest(self, team: Team, pose: Pose, half: Vec2) -> u32 {
        let corner = half.length();
        let mut clearance: f32 = FURTHEST.runtime();
        let mut nearest: u32 = u32::MAX.runtime();
        for index in each_of(team, self.count) {
            let row = self.rows.skip(index * self.width);
            let within = clearance + corner + self.radius_of(row);
            if read_point(row).minus(pose.position).length_squared() <= within * within {
                let gap = self.contact(row, pose, half).clearance;
                if all_finite(row, self.width) & (self.radius_of(row) >= 0.0) & (gap < clearance) {
                    clearance = gap;
                    nearest = index as u32;
                }
            }
        }
        let is_least = rank(clearance) == team.least_word(rank(clearance));
        team.least_word(select(is_least, nearest, u32::MAX))
    }

    /// The clearance of that box.
    #[inline(always)]
    pub fn clearance(self, team: Team, pose: Pose, half: Vec2) -> f32 {
        let nearest = self.nearest(team, pose, half);
        let mut clearance: f32 = HUGE.runtime();
        if nearest != u32::MAX {
            clearance =
                self.contact(self.rows.skip(nearest as usize * self.width), pose, half).clearance;
        }
        clearance
    }

    /// Answers for that box, and returns its clearance.
    #[inline(always)]
    pub fn collide(self, team: Team, pose: Pose, half: Vec2, answers: AnswerRow) -> f32 {
        let nearest = self.nearest(team, pose, half);
        let mut clearance: f32 = HUGE.runtime();
        let mut point = Vec2::new(0.0, 0.0);
        let mut normal = Vec2::new(0.0, 0.0);
        if nearest != u32::MAX {
            let row = self.rows.skip(nearest as usize * self.width);
            let contact = self.contact(row, pose, half);
            clearance = contact.clearance;
            normal = pose.turned(contact.normal);
            point = read_point(row).moved(normal, self.radius_of(row));
        }
        if team.is_led_here() {
            answers.set(Output::DiscClearance, clearance);
            answers.set_word(Output::DiscIndex, nearest);
            answers.set_pair(Output::DiscNearest, 0usize, point);
            answers.set_pair(Output::DiscNormal, 0usize, normal);
        }
        clearance
    }
}
