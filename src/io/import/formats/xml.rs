//! XML, of which hairpin reads GPX. Only the points are looked at, since loggers add elements of
//! their own and stray from the schema.

use kurbo::Point;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::io::Format;
use crate::io::fault::Fault;
use crate::io::import::{Outline, Sample, projection};

/// Each track is one line, whatever its segments. Routes count if there is no track.
pub fn read(text: &str) -> Result<Vec<Outline>, Fault> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let (mut tracks, mut routes): (Vec<Vec<Sample>>, Vec<Vec<Sample>>) = Default::default();
    let (mut line, mut counted, mut depth) = (1, 0, 0usize);
    // The depth of the point that is being read and whether it is a track's, and whether its `ele` is.
    let (mut open_point, mut is_in_height) = (None, false);
    loop {
        let event = reader.read_event();
        let read =
            text.as_bytes().get(counted..reader.buffer_position() as usize).unwrap_or_default();
        line += read.iter().filter(|&&byte| byte == b'\n').count() as u64;
        counted += read.len();
        let element = match event {
            Ok(Event::Start(element)) => element,
            Ok(Event::End(_)) => {
                (depth, is_in_height) = (depth.saturating_sub(1), false);
                open_point = open_point.filter(|&(own, _)| own < depth);
                continue;
            }
            Ok(Event::Text(text)) if is_in_height => {
                let lines =
                    if matches!(open_point, Some((_, true))) { &mut tracks } else { &mut routes };
                if let Some(sample) = lines.last_mut().and_then(|points| points.last_mut()) {
                    let height = text.trim().parse().ok().filter(|height: &f64| height.is_finite());
                    sample.heights[0] = height.unwrap_or(f64::NAN);
                }
                continue;
            }
            Ok(Event::Eof) if depth == 0 => break,
            Ok(Event::Eof) => return Err(Fault::at(line, "this XML is cut short")),
            Ok(_) => continue,
            Err(error) => return Err(Fault::at(line, format!("this XML is malformed: {error}"))),
        };
        match (depth, element.local_name().into_inner()) {
            (0, "gpx") => {}
            (0, root) => return Err(other_xml(root)),
            (1, "trk") => tracks.push(Vec::new()),
            (1, "rte") => routes.push(Vec::new()),
            (_, name @ ("trkpt" | "rtept")) => {
                let lines = if name == "trkpt" { &mut tracks } else { &mut routes };
                let sample = point(&element, line)?;
                lines.last_mut().into_iter().for_each(|points| points.push(sample));
                open_point = Some((depth, name == "trkpt"));
            }
            (_, "ele") => is_in_height = open_point.is_some_and(|(own, _)| own + 1 == depth),
            _ => {}
        }
        depth += 1;
    }
    projection::outlines(if tracks.iter().all(Vec::is_empty) { routes } else { tracks })
}

fn point(element: &BytesStart, line: u64) -> Result<Sample, Fault> {
    let degrees = |name: &str| {
        let attribute = element.try_get_attribute(name).ok().flatten();
        let number = attribute.and_then(|attribute| attribute.value.trim().parse::<f64>().ok());
        number.ok_or_else(|| {
            Fault::at(line, format!("the point's `{name}` is missing, or is no number"))
        })
    };
    Ok(Sample { line: Some(line), ..Sample::at(Point::new(degrees("lon")?, degrees("lat")?)) })
}

fn other_xml(root: &str) -> Fault {
    match root {
        "mujoco" => Fault::write_only(Format::Mjcf),
        "OpenDRIVE" => Fault::write_only(Format::OpenDrive),
        "svg" => Fault::write_only(Format::Svg),
        _ => Fault::new(format!(
            "this is XML that hairpin does not read: its root is <{root:.40}>, and only GPX is read"
        )),
    }
}
