//! `generate`, `convert` and `check`, as users run them.

use std::process::Command;

use super::*;

fn command(folder: &TempDir, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hairpin"));
    command.args(line.split(' ')).current_dir(folder);
    command
}

/// The exit status, and all that was printed.
fn run(folder: &TempDir, line: &str) -> (i32, String) {
    let output = command(folder, line).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[track_caller]
fn expect(folder: &TempDir, line: &str, status: i32, words: &str) {
    let (found, printed) = run(folder, line);
    assert!(found == status && printed.contains(words), "{line}: {found}: {printed}");
}

#[test]
fn generating_and_converting_write_the_same_files() {
    let folder = tempdir().unwrap();
    let generate =
        "generate --backend cpu -n 2 --set scale=40 --set half_width=2 --set metres=true";
    expect(&folder, &format!("{generate} -o all.npz"), 0, "2 tracks, all valid");
    for format in of_roads() {
        let [made, converted] = ["made", "converted"].map(|name| {
            let path = folder.path().join(format!("{name}-{format}"));
            fs::create_dir(&path).unwrap();
            path
        });
        expect(&folder, &format!("{generate} --format {format} -o made-{format}/out"), 0, "");
        expect(
            &folder,
            &format!("convert all.npz --format {format} -o converted-{format}/out"),
            0,
            "",
        );
        assert_eq!(names(&made), names(&converted));
        assert!(contents(&made).into_values().eq(contents(&converted).into_values()), "{format}");
    }
    expect(&folder, "convert all.npz --track 1 -o one.xodr", 0, "1 track");
    assert!(folder.path().join("one.xodr").is_file());
    expect(&folder, "check all.npz", 0, "2 tracks, 0 invalid");
    expect(&folder, "check one.xodr", 1, "reads only");
    expect(&folder, "check all.npz --set min_radius=3", 1, "only with `relax`");
}

#[test]
fn a_crossing_is_reported_with_its_place() {
    let (folder, path) = scratch("eight.csv");
    fs::write(path, table(&eight()).join("\n")).unwrap();
    let (status, report) = run(&folder, "check eight.csv");
    let place = report.split_once("crosses itself at (").unwrap().1.split_once(')').unwrap().0;
    let place: Vec<f64> = place.split(", ").map(|number| number.parse().unwrap()).collect();
    assert!(status == 1 && (place[0] - 500.0).hypot(place[1] - 200.0) < 15.0, "{report}");

    expect(&folder, "convert eight.csv -o back.csv", 0, "INVALID");
    expect(&folder, "convert eight.csv -o scene.xml", 1, "no valid track");
    expect(&folder, "convert eight.csv -o scene.xml --keep-invalid", 0, "INVALID");
}

#[test]
fn a_table_is_measured_and_held_to_bounds() {
    let (folder, path) = scratch("circle.csv");
    let point = |degree: i32| f64::from(degree).to_radians().sin_cos();
    let rows: String =
        (0..360).map(point).map(|(y, x)| format!("{};{}\n", 50.0 * x, 50.0 * y)).collect();
    fs::write(path, rows).unwrap();
    expect(&folder, "check circle.csv", 1, "no widths");
    expect(&folder, "check circle.csv --width 6", 0, "314.16");
    expect(
        &folder,
        "check circle.csv --width 6 --set max_lap_length=300",
        1,
        "lap length out of bounds",
    );
    expect(&folder, "convert circle.csv --width 6 -o circle.json", 0, "");
    expect(&folder, "check circle.json", 0, "6.00");
}

/// Starts `line` with this `action` for a hangup, and waits until it has a hidden file.
#[cfg(unix)]
fn writing(folder: &TempDir, line: &str, action: libc::sighandler_t) -> std::process::Child {
    use std::os::unix::process::CommandExt;

    let mut command = command(folder, line);
    // SAFETY: `signal` may be called between `fork` and `exec`.
    unsafe {
        command.pre_exec(move || {
            libc::signal(libc::SIGHUP, action);
            Ok(())
        });
    }
    let mut child = command.spawn().unwrap();
    let begun = |path: &Path| {
        let mut entries = fs::read_dir(path).into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name().to_string_lossy().starts_with(".hairpin-"))
    };
    while !(begun(folder.path()) || begun(&folder.path().join("a"))) {
        assert!(child.try_wait().unwrap().is_none(), "it ended by itself");
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child
}

#[cfg(unix)]
fn send(signal: i32, child: &std::process::Child) {
    Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_leaves_only_the_earlier_files() {
    use std::os::unix::process::ExitStatusExt;

    for (output, signal) in
        [("-o a.npz", 2), ("--width 8 --format tumftm -o a", 15), ("-o a.json", 1)]
    {
        let folder = tempdir().unwrap();
        expect(&folder, &format!("generate --backend cpu -n 3 {output}"), 0, "");
        let before = contents(folder.path());
        let line = format!("generate --backend cpu -n 200000 --seed 1 {output}");
        let mut child = writing(&folder, &line, libc::SIG_DFL);
        send(signal, &child);
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert!(contents(folder.path()) == before, "{:?}", names(folder.path()));
    }
}

#[cfg(unix)]
#[test]
fn a_run_under_nohup_outlives_a_hangup() {
    let folder = tempdir().unwrap();
    let mut child = writing(&folder, "generate --backend cpu -n 5000 -o a.npz", libc::SIG_IGN);
    send(libc::SIGHUP, &child);
    assert!(child.wait().unwrap().success());
    assert_eq!(names(folder.path()), ["a.npz"]);
}

#[test]
fn convert_never_replaces_what_it_reads() {
    let (folder, path) = scratch("s.csv");
    fs::write(&path, table(&oval([0.0; 2])).join("\n")).unwrap();
    expect(&folder, "convert s.csv s.csv -o m.npz", 0, "2 tracks");
    expect(&folder, "convert m.npz --format tumftm -o many", 0, "");
    expect(&folder, "convert s.csv --format f1tenth --resolution 0.5 -o ring", 0, "");
    fs::hard_link(&path, folder.path().join("hard.csv")).unwrap();
    let mut lines = vec![
        "s.csv --format cones -o s.csv",
        "m.npz --track 1 -o m.npz",
        "s.csv -o ring/../s.csv",
        "s.csv -o hard.csv",
        "ring/ring_centerline.csv --format f1tenth -o ring",
        "ring/ring.yaml -o ring/ring_map.png",
        "s.csv many/track_0001.csv --format cones -o many",
    ];
    #[cfg(unix)]
    for (target, link, line) in [
        ("s.csv", "link.csv", "s.csv -o link.csv"),
        ("many", "all", "many/track_0000.csv --format cones -o all"),
    ] {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
        lines.push(line);
    }
    let before = contents(folder.path());
    for line in lines {
        expect(&folder, &format!("convert {line}"), 1, "would replace the input");
        assert!(contents(folder.path()) == before, "{line}");
    }
    expect(&folder, "convert s.csv --format cones -o .", 0, "");
}

#[test]
fn what_was_mended_is_reported_with_its_file() {
    let (folder, path) = scratch("long.csv");
    let lines = table(&oval([0.0; 2]));
    fs::write(path, [&lines[..], &lines[1..4]].concat().join("\n")).unwrap();
    fs::write(folder.path().join("whole.csv"), lines.join("\n")).unwrap();
    expect(&folder, "check whole.csv long.csv", 0, "track 1 (long.csv): cut off 15.");
    expect(&folder, "convert long.csv --scale 2 -o a.glb", 0, "track 0: cut off 31.");
}
