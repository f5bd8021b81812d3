"""Check the record of the untouched tables. It needs the extra "rivals".

Every table must be the one that was recorded, and the runs on two small ones are recomputed.
"""

import os
import sys

from hcl.experiments import untouched
from hcl.publish import agreement
from hcl.publish.notebooks import Notebook
from hcl.study import record

RECOMPUTED = ["Greene", "Auto"]  # One of text with two classes, and one of numbers with three.


def main() -> None:
    values = Notebook("untouched_data").values({})
    protocol = values["max_samples"], values["folds"], values["seed"]
    os.environ["HCL_RECORD_MODE"] = record.ONLY
    data = {name: untouched.read(name) for name in values["tables"]}
    if any(isinstance(table, record.StandIn) for table in data.values()):
        sys.exit("The extra 'rivals' is not installed.")
    _, recorded = untouched.run(data, *protocol)
    with record.ignored():
        _, new = untouched.run({name: data[name] for name in RECOMPUTED}, *protocol)
    old = new[["dataset", "method"]].merge(recorded)
    agrees, differences = agreement.assess(old, new, agreement.OTHER_MACHINE)
    print(f"{len(new)} runs {'agree' if agrees else 'DISAGREE'} with the record. {differences}")
    sys.exit(0 if agrees else 1)


if __name__ == "__main__":
    main()
