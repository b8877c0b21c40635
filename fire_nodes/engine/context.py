"""The context of a run, which holds shared rows and releases them at its end."""

from contextlib import ExitStack
from dataclasses import dataclass, field

from fire_nodes.core.context import Context
from fire_nodes.core.spark import DataFrame
from fire_nodes.engine.hosts import is_remote
from fire_nodes.storage.inputs import while_planning

# To follow a join's key back to its source, these write out every step that made it.
_WITHOUT_INLINING = {
    "spark.sql.optimizer.dynamicPartitionPruning.enabled": "false",
    "spark.sql.optimizer.runtime.bloomFilter.enabled": "false",
}


@dataclass
class RunContext(Context):
    is_run: bool = True
    _checkpoints: list[DataFrame] = field(default_factory=list)
    _caches: list[DataFrame] = field(default_factory=list)
    _restore: ExitStack = field(default_factory=ExitStack)
    _inlining_is_forbidden: bool = False

    def __post_init__(self) -> None:
        master = self.spark.conf.get("spark.master", "") or ""
        self.stages_may_rerun = master.partition("[")[0] != "local"

    def keep(self, df: DataFrame, *, recomputable: bool) -> DataFrame:
        """A checkpoint is quicker, but only a cache survives the loss of an executor.

        Rows that would come back in another order are checkpointed on a cluster too, where
        losing them fails the run and cannot change its result.
        """
        if not (self.stages_may_rerun and recomputable):
            self._checkpoints.append(super().keep(df, recomputable=recomputable))
            return self._checkpoints[-1]
        if not (df.storageLevel.useMemory or df.storageLevel.useDisk):  # Else it is the caller's.
            self._caches.append(df.persist())
        df.write.format("noop").mode("overwrite").save()
        return df

    def forbid_inlining(self) -> None:
        if not self._inlining_is_forbidden:
            self._inlining_is_forbidden = True
            self._restore.enter_context(while_planning(self.spark, _WITHOUT_INLINING))

    def release(self) -> None:
        self._restore.close()
        for df in reversed(self._caches):
            df.unpersist()
        if is_remote(self.spark):
            return  # The client releases a checkpoint together with its DataFrame.
        for df in self._checkpoints:
            df._jdf.queryExecution().logical().rdd().unpersist(False)
