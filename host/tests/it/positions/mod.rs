//! Where a pipeline starts and stops, and what it may never miss.

mod data_loss;
mod discovery;
mod first_start;
mod plan;
mod refusals;
mod replay;
mod reset;
mod starts;
mod stops;
