//! The colours of every picture.

pub type Colour = [u8; 3];

pub const PAPER: Colour = [0xfa, 0xfa, 0xf7];
pub const GRASS: Colour = [0xe3, 0xee, 0xda];
/// The ground under an invalid track.
pub const PINK: Colour = [0xf8, 0xdc, 0xd8];
pub const ASPHALT: Colour = [0x36, 0x3b, 0x45];
pub const RED: Colour = [0xdc, 0x35, 0x30];
pub const WHITE: Colour = [0xff, 0xff, 0xff];
pub const YELLOW: Colour = [0xff, 0xc4, 0x1f];
pub const ORANGE: Colour = [0xf0, 0x74, 0x1e];
pub const BLUE: Colour = [0x1f, 0x5f, 0xc4];
/// The floor of an arena, and what is drawn on it.
pub const FLOOR: Colour = [0xf4, 0xf4, 0xf0];
pub const SHADOW: Colour = [0xb9, 0xbd, 0xc2];
pub const GREEN: Colour = [0x3d, 0xdc, 0x84];

/// The lowest ground, ground half-way up, and the highest.
const LOWLAND: Colour = [0x9f, 0xcf, 0xa8];
const HILLSIDE: Colour = [0xf1, 0xf0, 0xc8];
const SUMMIT: Colour = [0xc9, 0x9c, 0x6c];

/// The first of three colours at 0, the second at a half, and the third at 1.
fn blend([low, middle, high]: [Colour; 3], fraction: f32) -> Colour {
    let (end, away) = (if fraction < 0.5 { low } else { high }, (2.0 * fraction - 1.0).abs());
    std::array::from_fn(|part| {
        (f32::from(middle[part]) * (1.0 - away) + f32::from(end[part]) * away) as u8
    })
}

/// From green at 0, through yellow, to red at 1.
pub fn of_slowness(fraction: f32) -> Colour {
    blend([GREEN, YELLOW, RED], fraction)
}

/// As on a map: from green at 0 to brown at 1.
pub fn of_height(fraction: f32) -> Colour {
    blend([LOWLAND, HILLSIDE, SUMMIT], fraction)
}
