"""Results on disk are marked as outdated by an observation, before anything is fitted again."""

import pandas as pd
import pytest
from dagster import AssetKey, DagsterInstance, RunRequest, build_sensor_context

from abide_assets.store.results import OUTDATED
from abide_assets_tests.measured import anatomy, parameters, write_anatomy
from abide_assets_tests.pipeline.runs import MODELS, definitions_of, edit_table, fit_times
from abide_assets_tests.pipeline.tracked import PENALTY, write_results
from abide_assets_tests.studies import write_study


def observe(study, home, instance=None):
    job = definitions_of(study, home).resolve_job_def("small_observe")
    assert job.execute_in_process(instance=instance).success


def relabel(study):
    edit_table(study, lambda table: table.assign(group=["ASD", *table["group"][1:]]))


def change_a_setting(study):
    write_study(study.parent, MODELS, more=PENALTY)


def spoil_a_scan(study):
    scan = study.parent / "coarse/sub-005_timeseries.tsv"
    pd.read_csv(scan, sep="\t").iloc[:, 3:].to_csv(scan, sep="\t", index=False, header=False)


@pytest.mark.parametrize("change", [relabel, change_a_setting, spoil_a_scan])
def test_an_observation_marks_the_results_and_unmarks_them(study, home, change):
    results, fits = write_results(study, home, "<body>\nresult").results.folder, fit_times(home)
    files = {path: path.read_bytes() for path in [*study.parent.rglob("*.tsv"), study]}
    change(study)
    definitions_of(study, home)
    assert not (results / OUTDATED).exists()
    observe(study, home)
    assert {"metrics.csv", "report.html"} <= set((results / OUTDATED).read_text().split())
    assert "Outdated:" in (results / "report.html").read_text()
    assert fit_times(home) == fits

    for path, content in files.items():
        path.write_bytes(content)
    observe(study, home)
    assert not (results / OUTDATED).exists()
    assert (results / "report.html").read_text() == "<body>\nresult"


def test_the_sensor_asks_for_an_observation_after_a_reload_with_other_settings(study, home):
    with DagsterInstance.ephemeral() as instance:
        observe(study, home, instance)
        context = build_sensor_context(instance=instance)

        def asks():
            sensor = definitions_of(study, home).resolve_sensor_def("small_files")
            return isinstance(sensor(context), RunRequest)

        assert asks() and not asks()
        change_a_setting(study)
        assert asks() and not asks()


def test_tables_of_measures_are_a_source_that_is_watched(study, home):
    table = anatomy(study.parent)
    write_anatomy(study.parent, table)
    write_study(study.parent, ["ridge_beside"], more=parameters(["ridge_beside"]))
    definitions, key = definitions_of(study, home), AssetKey(["small", "anatomy", "measures"])
    readers = definitions.resolve_asset_graph().get(key).child_keys
    assert {"ridge_beside", "confounds", "report"} <= {child.path[-1] for child in readers}
    with DagsterInstance.ephemeral() as instance:
        context, versions = build_sensor_context(instance=instance), set()
        sensor = definitions.resolve_sensor_def("small_files")
        for values in (table, table + 0.001):
            write_anatomy(study.parent, values)
            observe(study, home, instance)
            assert isinstance(sensor(context), RunRequest)
            (record,) = instance.fetch_observations(key, limit=1).records
            versions.add(record.asset_observation.data_version)
    assert len(versions) == 2
