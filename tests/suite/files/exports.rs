//! What is exported, where it goes, and what a failure leaves.

use hairpin::Seeds;
use hairpin::io::Writer;

use super::*;
use crate::common::make;

fn for_simulators() -> impl Iterator<Item = Format> {
    of_roads().filter(|format| format.is_for_simulators())
}

#[test]
fn formats_are_known_by_name_and_extension() {
    for format in Format::all() {
        assert_eq!(format.name().to_uppercase().parse::<Format>().unwrap(), format);
    }
    assert_eq!(Format::of_path(Path::new("a.b.CSV")), Some(Format::Tumftm));
    assert_refused("opendriv".parse::<Format>(), "did you mean `opendrive`");
    assert_refused(SaveOptions::default().format_for(Path::new("a.obj")), "name a `format`");
}

#[test]
fn a_track_without_a_unit_needs_a_width() {
    let (config, (folder, path)) = (Config::default(), scratch("a.csv"));
    let tracks = make(&config, Seeds::run(0, 1), &Device::cpu());
    for format in for_simulators() {
        assert_refused(io::save(&path, &tracks, &config, &as_format(format)), "`preset`");
    }
    assert!(contents(folder.path()).is_empty());

    io::save(&path, &tracks, &config, &SaveOptions { width: Some(10.0), ..SaveOptions::default() })
        .unwrap();
    let scaled = io::load(path, &LoadOptions::default()).unwrap().tracks;
    let [before, after] = [&tracks, &scaled].map(|tracks| tracks.get(0).unwrap());
    assert!(
        (after.half_width() - 5.0).abs() < 1e-3
            && (after.length() / before.length() - 50.0).abs() < 1e-2
    );
}

#[test]
fn options_must_fit_the_format() {
    let (tracks, (_folder, path)) = (judged(&[oval([0.0; 2])]), scratch("a"));
    for (options, words) in [
        (SaveOptions { width: Some(3.0), ..as_format(Format::Npz) }, "`width` does not apply"),
        (SaveOptions { width: Some(f64::NAN), ..as_format(Format::Gltf) }, "`width` must be"),
        (
            SaveOptions { wall_height: Some(0.0), ..as_format(Format::Mjcf) },
            "`wall_height` must be",
        ),
        (SaveOptions { resolution: Some(0.001), ..as_format(Format::F1tenth) }, "at most 8000"),
        (SaveOptions { resolution: Some(3.0), ..as_format(Format::F1tenth) }, "road at least 6"),
        (SaveOptions { width: Some(0.1), ..as_format(Format::Cones) }, "at least 18 m"),
    ] {
        assert_refused(io::save(&path, &tracks, &in_metres(), &options), words);
    }
}

#[test]
fn rounding_never_parts_cones_by_more_than_their_spacing() {
    let tracks = judged(&[oval([0.0; 2])]);
    let border = crate::common::points(tracks.get(0).unwrap().left());
    let edges = border.iter().zip(border.iter().cycle().skip(1));
    // A spacing that only just divides the line of cones, which is inside the border by half a base.
    let length =
        edges.map(|(a, b)| a.distance(*b)).sum::<f64>() - 96.0 * 0.114 * (TAU / 96.0).sin();
    let spacing = 1.000_01 * length / 1000.0;
    let (_folder, path) = scratch("cones.csv");
    let options = SaveOptions { cone_spacing: Some(spacing), ..as_format(Format::Cones) };
    io::save(&path, &tracks, &in_metres(), &options).unwrap();
    let cone = |line: &str| {
        let mut numbers = line.strip_prefix("blue,")?.split(',').map(|cell| cell.parse().unwrap());
        Some(kurbo::Point::new(numbers.next()?, numbers.next()?))
    };
    let cones: Vec<_> = fs::read_to_string(&path).unwrap().lines().filter_map(cone).collect();
    assert!(cones.len() >= 1000);
    assert!(cones.windows(2).all(|pair| pair[0].distance(pair[1]) <= spacing));
}

#[test]
fn invalid_tracks_are_left_out_or_marked() {
    let tracks = judged(&[oval([0.0; 2]), eight(), oval([9.0; 2])]);
    for format in for_simulators() {
        let (_folder, path) = scratch("out");
        let named = |name: &str| path.join(format!("{name}{}", format.extension()));
        let alone = io::save(&path, &judged(&[eight()]), &in_metres(), &as_format(format));
        assert_refused(alone, "crosses itself at (");
        assert!(!path.exists());

        let saved = io::save(&path, &tracks, &in_metres(), &as_format(format)).unwrap();
        assert_eq!((saved.written, saved.skipped), (2, vec![1]));
        assert!(named("track_0002").exists() && fs::read_dir(&path).unwrap().count() == 2);

        let options = SaveOptions { keep_invalid: true, ..as_format(format) };
        assert_eq!(io::save(&path, &tracks, &in_metres(), &options).unwrap().written, 3);
        assert!(named("track_0001_invalid").exists());
        let warns = |bytes: &Vec<u8>| {
            String::from_utf8_lossy(bytes).contains("INVALID TRACK: borders cross")
        };
        let warnings = contents(&path).into_values().filter(warns).count();
        let marked = match format {
            Format::Cones | Format::Tumrt => 0,
            // Its centerline and its racing line.
            Format::F1tenth => 2,
            _ => 1,
        };
        assert_eq!(warnings, marked, "{format}");
    }
}

#[test]
fn a_folder_keeps_other_files_and_reports_older_tracks() {
    let (folder, note) = scratch("notes.txt");
    fs::write(&note, "mine").unwrap();
    let save = |count| {
        let tracks = judged(&vec![oval([0.0; 2]); count]);
        io::save(folder.path(), &tracks, &in_metres(), &as_format(Format::Gltf)).unwrap().older
    };
    assert_eq!([save(3), save(1)], [0, 2]);
    assert_eq!(
        names(folder.path()),
        ["notes.txt", "track_0000.glb", "track_0001.glb", "track_0002.glb"]
    );
}

#[test]
fn one_map_is_named_after_its_folder() {
    let (_folder, path) = scratch("ring");
    io::save(&path, &judged(&[oval([0.0; 2])]), &in_metres(), &as_format(Format::F1tenth)).unwrap();
    assert_eq!(
        names(&path),
        ["ring.yaml", "ring_centerline.csv", "ring_map.png", "ring_map.yaml", "ring_raceline.csv"]
    );
}

#[test]
fn an_unfinished_export_leaves_earlier_files_as_they_were() {
    let [old, new] = [0.0, 7.0].map(|shift| judged(&[oval([shift; 2]), oval([1.0 + shift; 2])]));
    for format in of_roads() {
        let (folder, path) = scratch("out");
        io::save(&path, &old, &in_metres(), &as_format(format)).unwrap();
        let before = contents(folder.path());
        let start = || {
            let mut writer =
                Writer::create(&path, &in_metres(), 4, new.capacity(), &as_format(format)).unwrap();
            writer.push(&new).unwrap();
            let now = contents(folder.path());
            assert!(before.iter().all(|(path, bytes)| now[path] == *bytes), "{format}");
            writer
        };
        drop(start());
        assert_refused(start().finish(), "made for 4 tracks, and given 2");
        assert!(contents(folder.path()) == before, "{format}");
    }
}

#[test]
fn something_in_the_way_stops_an_export_before_it_replaces_anything() {
    let (folder, first) = scratch("track_0000.csv");
    fs::write(&first, "earlier").unwrap();
    fs::create_dir(folder.path().join("track_0003.csv")).unwrap();
    let (before, tracks) = (contents(folder.path()), judged(&vec![oval([0.0; 2]); 6]));
    let save = |path: &Path, format| io::save(path, &tracks, &in_metres(), &as_format(format));
    assert_refused(save(folder.path(), Format::Tumftm), "track_0003.csv");
    assert_refused(save(&folder.path().join("no/out"), Format::Gltf), "its folder does not exist");
    assert_refused(save(&first, Format::Tumftm), "need a folder");
    assert_refused(save(folder.path(), Format::Npz), "not a regular file");
    assert!(contents(folder.path()) == before);
}

#[cfg(unix)]
#[test]
fn a_map_names_its_image_whatever_its_folder_is_called() {
    for name in ["two\nlines", "a: \"b\" #\\c\u{7f}\u{85}\u{2028}"] {
        let (_folder, path) = scratch(name);
        let options = SaveOptions { resolution: Some(0.5), ..as_format(Format::F1tenth) };
        io::save(&path, &judged(&[oval([0.0; 2])]), &in_metres(), &options).unwrap();
        let yaml = fs::read_to_string(path.join(format!("{name}_map.yaml"))).unwrap();
        assert!(yaml.is_ascii() && yaml.lines().count() == 6, "{yaml}");
        let keys: serde_json::Value = serde_saphyr::from_str(&yaml).unwrap();
        assert_eq!(keys["image"], format!("{name}_map.png"));
    }
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_permissions() {
    use std::os::unix::fs::PermissionsExt;

    for (format, count) in of_roads().flat_map(|format| [(format, 1), (format, 2)]) {
        let ((folder, path), tracks) = (scratch("out"), judged(&vec![oval([0.0; 2]); count]));
        let files = || contents(folder.path()).into_keys().filter(|path| path.is_file());
        io::save(&path, &tracks, &in_metres(), &as_format(format)).unwrap();
        files()
            .for_each(|file| fs::set_permissions(file, fs::Permissions::from_mode(0o600)).unwrap());
        io::save(&path, &tracks, &in_metres(), &as_format(format)).unwrap();
        for file in files() {
            assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600, "{file:?}");
        }
    }
}

#[test]
fn a_straight_wall_is_one_box() {
    // Two straights of 100 edges, which start in the middle of one, and two bends of 20.
    let straight = (0..100).map(|index| [f64::from(index) - 50.0, -20.0]);
    let angles = (0..20).map(|index| f64::from(index) * TAU / 40.0);
    let half =
        Vec::from_iter(straight.chain(angles.map(|a| [50.0 + 20.0 * a.sin(), -20.0 * a.cos()])));
    let mut center = [half.clone(), half.iter().map(|[x, y]| [-x, -y]).collect()].concat();
    center.rotate_left(50);
    let road =
        Road { center, left_width: vec![2.0; 240], right_width: vec![2.0; 240], ..Road::default() };
    let (_folder, path) = scratch("a.xml");
    io::save(&path, &judged(&[road]), &in_metres(), &SaveOptions::default()).unwrap();
    let scene = fs::read_to_string(path).unwrap();
    let boxes = scene.lines().filter(|line| line.contains("<geom pos"));
    let half_length =
        |line: &str| line.split("size=\"").nth(1)?.split(' ').next()?.parse::<f64>().ok();
    assert_eq!(boxes.filter_map(half_length).filter(|&half| half > 48.0).count(), 4);
}

#[test]
fn a_model_cars_line_has_the_close_points_that_its_followers_need() {
    let ((_folder, path), config) = (scratch("line.csv"), Config::preset("f1tenth").unwrap());
    let tracks = crate::common::make(&config, hairpin::Seeds::run(0, 1), &Device::cpu());
    io::save(&path, &tracks, &config, &as_format(Format::Raceline)).unwrap();
    let text = fs::read_to_string(path).unwrap();
    let rows = text.lines().filter(|line| !line.starts_with('#')).count();
    assert_near(f64::from(tracks.get(0).unwrap().length()) / (rows - 1) as f64, 0.2, 0.001);
}
