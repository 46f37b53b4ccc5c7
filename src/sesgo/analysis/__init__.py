"""Reports, prevalence, evaluation and the audit."""
