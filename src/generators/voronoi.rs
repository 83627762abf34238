//! A wavy loop of anchors, each snapped to the nearest of a field of random sites. The method is
//! TrackGen's.

use std::f32::consts::TAU;

use super::scratch::{normalize, trace_catmull_rom};
use super::{Context, Family, GeneratorScratch, ScratchSize};
use crate::error::{Error, Result};
use crate::math::{Ring, Vec2, atan2, direction, wrap_angle};
use crate::rng::Pcg;
use crate::settings::{Param, Values, choice, settings};
use crate::team::prelude::*;

const INNER_SQUARED: f32 = 0.28 * 0.28;
const OUTER_SQUARED: f32 = 1.04 * 1.04;
const CLUSTERS: usize = 6;

choice! {
    /// Where the sites of the voronoi generator lie.
    pub enum SiteLayout {
        /// Evenly over a square.
        Ring = "ring",
        /// Evenly over an annulus.
        VoidRing = "void_ring",
        /// Some over each.
        Mixed = "mixed",
        /// Mostly in six clusters.
        Clustered = "clustered",
    }
}

settings! {
    /// Generator: voronoi
    pub struct Voronoi (prefix "voronoi_") {
        /// Sites that anchors can snap to.
        num_sites as NUM_SITES: u32 = 256, in 6.0..=4096.0;
        /// Anchors round the loop; no more than the sites.
        control_points as CONTROL_POINTS: u32 = 18, in 6.0..=256.0;
        /// Where the sites lie: ring, void_ring, mixed or clustered.
        site_layout as SITE_LAYOUT: SiteLayout = SiteLayout::VoidRing;
        /// How strongly the loop's radius waves.
        radial_variation as RADIAL_VARIATION: Param = Param::Fixed(0.62), in 0.0..=10.0;
        /// How far an anchor's angle may be from even, in radians.
        angular_jitter as ANGULAR_JITTER: Param = Param::Fixed(0.08), in 0.0..=std::f64::consts::PI;
    }
}

impl Family for Voronoi {
    fn scratch_size(&self, context: &Context) -> ScratchSize {
        let sites = ScratchSize::for_split(2, self.num_sites as usize);
        ScratchSize::for_spline(2 * self.control_points, context.shape).max(sites)
    }

    fn check(&self, _: &Context) -> Result<()> {
        if self.control_points > self.num_sites {
            let problem =
                format!("must not exceed `voronoi_num_sites`, which is {}", self.num_sites);
            return Err(Error::setting("voronoi_control_points", problem));
        }
        Ok(())
    }
}

/// The sites, both as points and by angle and radius.
#[derive(CubeType, Clone, Copy)]
struct Sites {
    points: Ring,
    angles: Words,
    radii: Words,
}

#[cube]
#[inline(always)]
fn cluster_site(rng: &mut Pcg, phase: f32, distance: f32) -> Vec2 {
    let cluster = direction(phase + TAU * float(rng.pick(CLUSTERS)) / float(CLUSTERS));
    let centre = cluster.times(distance * rng.between(0.82, 1.12));
    let away = direction(rng.angle());
    let site = centre.moved(away, rng.between(0.05, 0.21));
    Vec2::new(clamp(site.x, -1.0, 1.0), clamp(site.y, -1.0, 1.0))
}

/// Notes an angle and a squared radius.
#[cube]
#[inline(always)]
fn put_in_annulus(sites: Sites, site: usize, rng: &mut Pcg) {
    sites.angles.set(site, rng.angle());
    sites.radii.set(site, rng.between(INNER_SQUARED, OUTER_SQUARED));
}

#[cube]
#[inline(always)]
fn sample_sites(team: Team, sites: Sites, layout: usize, seed: u32) {
    for site in span(sites.points.count) {
        sites.points.xs().set(site, 0.0);
        sites.points.ys().set(site, 0.0);
    }
    team.sync();
    // The draws are serial, so they only note each site, as a point plus a polar offset.
    if leader() {
        let mut rng = Pcg::new(seed, 8171u32, 19u32);
        let phase = rng.angle();
        let distance = rng.between(0.48, 0.68);
        if layout == SiteLayout::VoidRing as usize {
            for site in 0..sites.points.count {
                put_in_annulus(sites, site, &mut rng);
            }
        } else {
            for site in 0..sites.points.count {
                let mut in_annulus = false;
                if layout == SiteLayout::Clustered as usize {
                    let point = cluster_site(&mut rng, phase, distance);
                    in_annulus = rng.uniform() < 0.22;
                    sites.points.put(site, Vec2::new(0.0, 0.0).or_else(in_annulus, point));
                } else {
                    if layout == SiteLayout::Mixed as usize {
                        in_annulus = rng.uniform() < 0.65;
                    }
                    if !in_annulus {
                        let x = rng.signed();
                        sites.points.put(site, Vec2::new(x, rng.signed()));
                    }
                }
                if in_annulus {
                    put_in_annulus(sites, site, &mut rng);
                } else {
                    sites.angles.set(site, 0.0);
                    sites.radii.set(site, 0.0);
                }
            }
        }
    }
    team.sync();
    for site in span(sites.points.count) {
        let point = sites
            .points
            .at(site)
            .moved(direction(sites.angles.get(site)), sites.radii.get(site).sqrt());
        sites.points.put(site, point);
        sites.angles.set(site, atan2(point.y, point.x));
        sites.radii.set(site, point.length());
    }
    team.sync();
}

/// Fills `angles` and `radii` with where each anchor would like to be.
#[cube]
#[inline(always)]
fn sample_targets(team: Team, angles: Words, radii: Words, values: Values, seed: u32) {
    let (count, layout) =
        (values.whole(Voronoi::CONTROL_POINTS), values.whole(Voronoi::SITE_LAYOUT));
    let mut rng = Pcg::new(seed, 3911u32, 31u32);
    let start = rng.angle();
    let (a, b, c, d) = (rng.angle(), rng.angle(), rng.angle(), rng.angle());
    if leader() {
        let jitter = values.real(Voronoi::ANGULAR_JITTER);
        for anchor in 0..count {
            angles.set(anchor, start + TAU * float(anchor) / float(count) + rng.signed() * jitter);
        }
    }
    team.sync();
    let boost = select(layout == SiteLayout::VoidRing as usize, 1.1f32, 1.0f32);
    let boost = select(layout == SiteLayout::Mixed as usize, 1.06f32, boost);
    let boost = select(layout == SiteLayout::Clustered as usize, 1.16f32, boost);
    let swing = min(values.real(Voronoi::RADIAL_VARIATION) * boost, 0.85) / 1.5f32;
    for anchor in span(count) {
        let angle = angles.get(anchor);
        let wave = 0.62f32 * direction(fma(2.0, angle, a)).y
            + 0.44f32 * direction(fma(3.0, angle, b)).x
            + 0.26f32 * direction(fma(5.0, angle, c)).y
            + 0.18f32 * direction(fma(7.0, angle, d)).x;
        radii.set(anchor, clamp(0.68f32 * fma(swing, wave, 1.0), 0.32, 1.04));
    }
    team.sync();
}

#[cube]
#[multiversion(targets = "simd")]
pub fn draw(scratch: GeneratorScratch, values: Values, seed: u32) {
    let (team, rows) = (scratch.team, scratch.large.split(2usize));
    let (count, site_count) =
        (values.whole(Voronoi::CONTROL_POINTS), values.whole(Voronoi::NUM_SITES));
    let sites = Sites {
        points: rows.ring(0usize, site_count),
        angles: rows.row(2usize),
        radii: rows.row(3usize),
    };
    sample_sites(team, sites, values.whole(Voronoi::SITE_LAYOUT), seed);
    let (angles, radii) = (scratch.small.row(4usize), scratch.small.row(5usize));
    sample_targets(team, angles, radii, values, seed);

    let anchors = scratch.small.ring(1usize, count);
    for anchor in 0..count {
        let (angle, radius) = (angles.get(anchor), radii.get(anchor));
        let mut nearest = Least::among(site_count);
        for run in each(runs(site_count)) {
            let start = run * run_width();
            for lane in lanes() {
                let site = start + lane;
                let round = wrap_angle(sites.angles.get(site) - angle).abs() * (float(count) / TAU);
                let cost = fma((sites.radii.get(site) - radius).abs(), 1.0 / 0.26, round);
                nearest.offer(start, lane, cost);
            }
        }
        let best = nearest.index(team);
        if team.is_given(best) {
            anchors.put(anchor, sites.points.at(best));
            // No later anchor will want it.
            sites.radii.set(best, 1e6);
        }
    }
    anchors.close(team);

    // One round of Chaikin's corner cutting.
    let knots = scratch.small.ring(0usize, 2 * count);
    for anchor in each(count) {
        knots.put(2 * anchor, anchors.at(anchor).towards(anchors.after(anchor), 0.25));
        knots.put(2 * anchor + 1, anchors.at(anchor).towards(anchors.after(anchor), 0.75));
    }
    knots.close(team);
    trace_catmull_rom(scratch, knots, values, false);
    scratch.fall_back_to(knots);
    normalize(scratch, values);
}
