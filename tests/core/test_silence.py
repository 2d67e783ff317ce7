from itertools import count

from hermes_watch.collectors.sources import Source
from hermes_watch.live.silence import Silence
from hermes_watch.live.watched import Watched


def is_noticed(source, change):
    silence, watched = Silence(), Watched(source)
    for _ in range(5):
        change()
        assert watched.scan(0)
        list(silence.unheard([watched]))
    return silence.noticed


def test_a_scan_s_progress_is_not_taken_for_a_silent_mount(tmp_path):
    class Scanned(Source):
        is_on_disk = False

        def stamps(self):
            return super().stamps() | {f"stage {next(stages)}": None}

    stages, log = count(), tmp_path / "agent.log"
    log.write_text("")
    assert not is_noticed(Scanned(log), lambda: None)
    assert is_noticed(Source(log), lambda: log.write_text(log.read_text() + "More"))
