//! Which columns a track is read from.

use kurbo::Point;

use super::column::{Axis, Column, Role};
use super::number::Notation;
use super::{Fault, Record, cones};
use crate::io::geometry::Side;

/// The pairs of axes that can span the ground, in order of preference.
const PLANES: [[Axis; 2]; 3] =
    [[Axis::X, Axis::Y], [Axis::Longitude, Axis::Latitude], [Axis::X, Axis::Z]];

/// The columns of one line's points.
pub struct Position {
    pub ground: [Column; 2],
    /// The z beside an x and a y.
    pub z: Option<Column>,
    /// A column that is surely the height.
    pub height: Option<Column>,
}

impl Position {
    pub fn read(&self, row: &Record, notation: &mut Notation) -> Result<Point, Fault> {
        Ok(Point::new(self.ground[0].read(row, notation)?, self.ground[1].read(row, notation)?))
    }

    pub fn height_column(&self) -> Option<&Column> {
        self.z.as_ref().or(self.height.as_ref())
    }

    pub fn has(&self, axis: Axis) -> bool {
        self.ground
            .iter()
            .any(|column| matches!(column.role, Role::Coordinate(_, own) if own == axis))
    }
}

#[derive(Default)]
pub struct Header {
    /// The centerline or the cones alone, both borders alone, or the centerline and then both.
    pub positions: Vec<Position>,
    /// Left, then right. One column may serve for both.
    pub widths: Option<[Column; 2]>,
    pub distance: Option<Column>,
    pub bank: Option<Column>,
    pub roll: Option<Column>,
    pub cone_tag: Option<Column>,
    /// The most cells that a row may have.
    count: usize,
}

impl Header {
    /// The header of a table that begins with `rows`, and how many rows come before its points.
    pub fn find(rows: &[Record]) -> Result<(Self, usize), Fault> {
        let first_point = rows.iter().position(|row| row.is_all_numbers() || cones::is_cone(row));
        let above = &rows[..first_point.unwrap_or(rows.len())];
        for (index, row) in above.iter().enumerate() {
            let below = rows[index + 1..].iter().find(|row| !row.is_comment());
            if let Some(header) = Self::from_names(row, below)? {
                return Ok((header, index + 1));
            }
        }
        let Some(first_point) = first_point else {
            let cause =
                "no points found: expected a header that names x and y, or rows of 2 or 4 numbers";
            return Err(Fault { line: rows.first().map(|row| row.line), cause: cause.into() });
        };
        Ok((Self::from_order(&rows[first_point], above)?, first_point))
    }

    /// `None` if the row is no header.
    fn from_names(row: &Record, below: Option<&Record>) -> Result<Option<Self>, Fault> {
        let mut names: Vec<&str> = row.cells.iter().map(String::as_str).collect();
        // NumPy's `savetxt` does not mind what separates the names in a header.
        if let [only] = names[..] {
            names = only.split([',', ';', '\t']).collect();
        }
        let known = names.iter().enumerate().filter_map(|(index, name)| Column::named(index, name));
        let known = Named { columns: known.collect(), line: row.line };
        let mut header = Self { count: names.len(), ..Self::default() };
        header.positions.extend(known.position(None)?);

        let holds_tags = |column: &Column| below.is_some_and(|row| cones::is_tag(column.cell(row)));
        let category = known.all(Role::Category).find(|column| holds_tags(column)).cloned();
        header.cone_tag =
            known.first(Role::ConeTag).or(category).filter(|_| !header.positions.is_empty());
        if header.cone_tag.is_some() {
            return Ok(Some(header));
        }
        let widths = if header.positions.is_empty() { Ok(None) } else { known.widths() };
        if !matches!(widths, Ok(Some(_)))
            && let [Some(left), Some(right)] =
                [known.position(Some(Side::Left))?, known.position(Some(Side::Right))?]
            && header.positions.iter().chain([&right]).all(|line| {
                PLANES.as_flattened().iter().all(|&axis| line.has(axis) == left.has(axis))
            })
        {
            header.positions.extend([left, right]);
        } else {
            header.widths = widths?;
        }
        header.distance = known.first(Role::Distance);
        (header.bank, header.roll) = (known.first(Role::Bank), known.first(Role::Roll));
        Ok((!header.positions.is_empty()).then_some(header))
    }

    /// Without a header, the columns are those of `tumftm`, or of FSDS's cones.
    fn from_order(first: &Record, above: &[Record]) -> Result<Self, Fault> {
        const FIX: &str = "a header such as x,y or x,y,w_tr_right_m,w_tr_left_m";
        let filled: Vec<usize> =
            (0..first.cells.len()).filter(|&index| !first.cells[index].is_empty()).collect();
        // Text as wide as the table is a header that we do not know, or a damaged point, not a title.
        let is_wide = |row: &&Record| {
            let mut words =
                row.filled().flat_map(|cell| cell.split(|c: char| !c.is_alphanumeric()));
            let is_remark = row.is_comment() && !words.any(|word| word.eq_ignore_ascii_case("x"));
            // pandas leaves its index without a name.
            let unnamed = usize::from(row.cells[0].is_empty() && filled[0] == 0);
            !is_remark && row.filled().count() + unnamed == filled.len()
        };
        if let Some(row) = above.last().filter(is_wide) {
            let cells = row.cells.join(", ");
            let why = if row.numbers() == 0 { ": the header has no x and y" } else { "" };
            return Err(Fault::at(
                row.line,
                format!("\"{cells:.80}\" is neither a point nor {FIX}{why}"),
            ));
        }
        let column = |role, place: usize, name: &str| Column {
            role,
            index: filled[place],
            name: name.into(),
            unit: None,
        };
        let mut header = Self { count: first.cells.len(), ..Self::default() };
        match filled.len() {
            _ if cones::is_cone(first) => {
                header.cone_tag = Some(column(Role::ConeTag, 0, "the tag"))
            }
            2 => {}
            4 => {
                header.widths = Some([
                    column(Role::SideWidth(Side::Left), 3, "the left width"),
                    column(Role::SideWidth(Side::Right), 2, "the right width"),
                ]);
            }
            count => {
                let cause = format!("{count} columns without names are ambiguous; add {FIX}");
                return Err(Fault::at(first.line, cause));
            }
        }
        let mut ground = [(Axis::X, 0, "x"), (Axis::Y, 1, "y")]
            .map(|(axis, place, name)| column(Role::Coordinate(None, axis), place, name));
        // A cone's x and y follow its tag, even where one of them is missing.
        if let Some(tag) = &header.cone_tag {
            (ground[0].index, ground[1].index) = (tag.index + 1, tag.index + 2);
        }
        header.positions.push(Position { ground, z: None, height: None });
        Ok(header)
    }

    pub fn check_length(&self, row: &Record) -> Result<(), Fault> {
        if row.cells.len() <= self.count {
            return Ok(());
        }
        let cause = format!(
            "{} values, but the table has {} columns; with decimal commas, separate the values by semicolons",
            row.cells.len(),
            self.count
        );
        Err(Fault::at(row.line, cause))
    }
}

/// The columns whose names hairpin knows.
struct Named {
    columns: Vec<Column>,
    line: u64,
}

impl Named {
    fn all(&self, role: Role) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(move |column| column.role == role)
    }

    fn first(&self, role: Role) -> Option<Column> {
        self.all(role).next().cloned()
    }

    /// For a column that will be used, which must be the only one of its role.
    fn only(&self, role: Role) -> Result<Option<Column>, Fault> {
        let mut all = self.all(role);
        match (all.next(), all.next()) {
            (Some(first), Some(second)) => Err(Fault::at(
                self.line,
                format!("columns {:?} and {:?} mean the same; keep one", first.name, second.name),
            )),
            (first, _) => Ok(first.cloned()),
        }
    }

    fn position(&self, border: Option<Side>) -> Result<Option<Position>, Fault> {
        let role = |axis| Role::Coordinate(border, axis);
        let is_there =
            |plane: &[Axis; 2]| plane.iter().all(|&axis| self.first(role(axis)).is_some());
        let Some(plane) = PLANES.into_iter().find(is_there) else { return Ok(None) };
        let ground = self.only(role(plane[0]))?.zip(self.only(role(plane[1]))?);
        let z = self.first(role(Axis::Z)).filter(|_| plane == PLANES[0]);
        let height = self.first(role(Axis::Z)).filter(|_| plane == PLANES[1]);
        let height = height.or(self.first(Role::Height).filter(|_| border.is_none()));
        Ok(ground.map(|ground| Position { ground: ground.into(), z, height }))
    }

    fn widths(&self) -> Result<Option<[Column; 2]>, Fault> {
        let [left, right] = Side::BOTH.map(|side| self.only(Role::SideWidth(side)));
        let both = self.only(Role::Width)?.or(self.only(Role::HalfWidth)?);
        match (left?, right?, both, self.first(Role::OtherWidth)) {
            (Some(left), Some(right), ..) => Ok(Some([left, right])),
            (None, None, Some(both), _) => Ok(Some([both.clone(), both])),
            (None, None, None, None) => Ok(None),
            (.., Some(unclear)) | (Some(unclear), ..) | (_, Some(unclear), ..) => Err(Fault::at(
                self.line,
                format!(
                    "column {:?} does not give the road's width; have both w_tr_right_m and w_tr_left_m, or one column called width",
                    unclear.name
                ),
            )),
        }
    }
}
