from tests.support.findings import patient as patient
