#include <fmt/core.h>

#include <set>

#include "agent/model/verdicts.h"
#include "agent/render/text_parts.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr size_t kQuietRoutesShown = 10;
constexpr size_t kRisksShown = 3;

class Writer {
 public:
  Writer(const Report& report, Detail detail) : report_(report), detail_(detail) {}

  Lines write() {
    // In trouble, the summary would only repeat the first story's first line.
    if (!report_.verdict.trouble) paragraph({{0, {{report_.verdict.summary, style_of(report_.verdict.tone)}}}});
    for (const Story& story : report_.verdict.stories) write_story(story);
    write_other_routes();
    paragraph(unpooled_lines(report_, detail_));
    write_risks();
    write_blind_spots();
    while (!lines_.empty() && lines_.back().spans.empty()) lines_.pop_back();
    return std::move(lines_);
  }

 private:
  void add(std::string text, Style style) { lines_.push_back({0, {{std::move(text), style}}}); }
  void paragraph(Lines lines = {}) {
    append(lines_, std::move(lines));
    if (!lines_.empty() && !lines_.back().spans.empty()) lines_.emplace_back();
  }

  // A chain's findings come together, and then its routes, so that the first screen has the whole cause.
  void write_story(const Story& story) {
    if (!story.chain.empty()) paragraph({{0, {{story.chain, style_of(story.tone)}}}});
    const auto write_findings = [&](bool active) {
      for (const Step& step : story.steps) {
        for (const uint64_t index : step.findings) {
          if (report_.findings[index].active == active) paragraph(finding_lines(report_.findings[index], detail_));
        }
      }
    };
    write_findings(true);
    for (const Step& step : story.steps) {
      if (!step.route) continue;
      written_.insert(*step.route);
      paragraph(route_lines(report_.routes[*step.route], detail_, true));
    }
    write_findings(false);
  }

  void write_other_routes() {
    size_t quiet = 0;
    for (size_t index = 0; index < report_.routes.size(); ++index) {
      const RouteReport& route = report_.routes[index];
      if (written_.contains(index)) continue;
      if (detail_.all_routes || route.health == RouteHealth::saturated) {
        paragraph(route_lines(route, detail_, true));
      } else if (++quiet <= kQuietRoutesShown) {
        append(lines_, route_lines(route, detail_, false));
      }
    }
    if (quiet > kQuietRoutesShown)
      add(fmt::format("and {} more that are not full", quiet - kQuietRoutesShown), Style::faint);
    paragraph();
  }

  void write_risks() {
    size_t risks = 0;
    for (const Finding& finding : report_.findings) {
      if (is_risk(finding) && (detail_.all_routes || ++risks <= kRisksShown))
        paragraph(finding_lines(finding, detail_));
    }
    if (risks > kRisksShown) add("and risky settings in " + counted(risks - kRisksShown, "more place"), Style::faint);
    paragraph();
  }

  void write_blind_spots() {
    for (const BlindSpot& spot : report_.verdict.blind_spots) {
      lines_.push_back({0,
                        {{upper(spaced(std::string(kBlindnessNames[spot.kind]))),
                          spot.hides_leases ? Style::warning : Style::strong},
                         {"  " + spot.text + (spot.remedy.empty() ? "" : " " + spot.remedy)}}});
    }
    if (report_.kernel == "none") add(fmt::format("Kernel evidence is off: {}.", report_.kernel_reason), Style::faint);
  }

  const Report& report_;
  Detail detail_;
  std::set<uint64_t> written_;  // routes
  Lines lines_;
};

}  // namespace

Lines report_lines(const Report& report, Detail detail) { return Writer(report, detail).write(); }

}  // namespace leasewatch
