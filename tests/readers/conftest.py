import pytest
from roads import Road, hairpin, surveyed

GENERATED = {
    "circuit": ["scale=400", "half_width=6", "direction=clockwise"],
    "autocross": ["scale=60", "half_width=1.75", "direction=counterclockwise"],
}


@pytest.fixture(scope="session", params=[*GENERATED, "surveyed"])
def road(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "surveyed":
        return surveyed(folder / "road.csv")
    settings = [f"--set={setting}" for setting in GENERATED[request.param]]
    options = ["--backend=cpu", "--count=1", "--seed=3", "--set=metres=true"]
    hairpin("generate", *options, *settings, "-o", folder / "road.npz")
    return Road.from_npz(folder / "road.npz")
