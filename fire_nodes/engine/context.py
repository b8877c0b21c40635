"""The context of a run, which holds shared rows and releases them at its end."""

from contextlib import ExitStack
from dataclasses import dataclass, field

from fire_nodes.core.conf import temporarily
from fire_nodes.core.context import Context
from fire_nodes.core.spark import DataFrame
from fire_nodes.engine import java
from fire_nodes.engine.hosts import is_remote
from fire_nodes.engine.keeping import cached, checkpointed, is_small, unpacked, without_history

_LANGUAGES_WITH_OWN_CASE = ("az", "lt", "tr")

# To follow a join's key back to its source, these write out every step that made it.
_WITHOUT_INLINING = {
    "spark.sql.optimizer.dynamicPartitionPruning.enabled": "false",
    "spark.sql.optimizer.runtime.bloomFilter.enabled": "false",
}


@dataclass
class RunContext(Context):
    is_run: bool = True
    _release: ExitStack = field(default_factory=ExitStack)
    _inlining_is_forbidden: bool = False

    def __post_init__(self) -> None:
        master = self.spark.conf.get("spark.master", "") or ""
        self.stages_may_rerun = master.partition("[")[0] != "local"
        if not (self.stages_may_rerun or is_remote(self.spark)):
            language = java.gateway().jvm.java.util.Locale.getDefault().getLanguage()
            self.has_neutral_case = language not in _LANGUAGES_WITH_OWN_CASE

    def keep(self, df: DataFrame, *, recomputable: bool) -> DataFrame:
        """Rows that would come back in another order are checkpointed on a cluster too, where
        losing them fails the run and cannot change its result."""
        if not recomputable or self._suits_checkpoint(df):
            return checkpointed(df, self._release)
        packed = cached(df, self._release)
        if self._suits_checkpoint(packed):
            return checkpointed(unpacked(packed), self._release)
        # A small table keeps its plan, from which Spark learns that it can be broadcast.
        keeps_plan = is_remote(self.spark) or is_small(packed)
        return unpacked(packed if keeps_plan else without_history(packed))

    def _suits_checkpoint(self, df: DataFrame) -> bool:
        if self.stages_may_rerun:
            return False
        return self.reads_little or is_remote(self.spark) or is_small(df)

    def forbid_inlining(self) -> None:
        if not self._inlining_is_forbidden:
            self._inlining_is_forbidden = True
            self._release.enter_context(temporarily(self.spark, _WITHOUT_INLINING))

    def release(self) -> None:
        self._release.close()
